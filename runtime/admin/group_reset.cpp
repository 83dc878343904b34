// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/admin/group_reset.hpp>

#include <weir/protocol/detail/timed/task_group.hpp>
#include <weir/runtime/admin/group_report.hpp>
#include <weir/runtime/admin/topic_report.hpp>
#include <weir/runtime/offsets/done_metadata.hpp>
#include <weir/runtime/offsets/start_marker.hpp>
#include <weir/runtime/redrive/redrive_progress.hpp>
#include <weir/runtime/region/checkpoint_name.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

using reset_place = reset_target::place;

expected<partition_list> choose_partitions(const reset_plan& plan, const reset_scope& scope) {
  partition_list chosen;
  for (const auto& [name, layout] : plan.topics) {
    for (const auto number : scope.partitions)
      chosen.push_back({name, number});
    for (std::int32_t number = 0; scope.partitions.empty() && number < std::ssize(layout.partitions); ++number)
      if (!scope.topics.empty() || plan.group.commits.contains({name, number}))
        chosen.push_back({name, number});
  }
  for (const auto& source : chosen)
    if (const auto obstacle = kafka::find_obstacle(plan.topics, source))
      return fail(*obstacle);
  return chosen;
}

/// Gives each partition's target, which may lie outside its log.
expected<offset_map> find_targets(kafka::admin& admin, const reset_plan& plan, const partition_list& chosen,
                                  reset_target target) {
  if (target.kind == reset_place::time)
    return admin.first_at(chosen, timestamp{milliseconds{target.number}});
  offset_map targets;
  for (const auto& source : chosen) {
    targets[source] = offset{target.number};
    if (target.kind != reset_place::shift)
      continue;
    const auto stored = plan.group.commits.find(source);
    if (stored == plan.group.commits.end())
      return fail(errc::offset_out_of_range,
                  fmt::format("the group '{}' has no commit in {} to shift; leave it out with -p, or give no -t",
                              plan.group.name, to_string(source)));
    const auto from = stored->second.position;
    targets[source] = from + std::min(target.number, INT64_MAX - from.value);
  }
  return targets;
}

commit_move plan_move(const group_snapshot& group, const topic_partition& source, reset_place kind, offset wanted,
                      backlog log) {
  if (kind == reset_place::beginning)
    wanted = log.from;
  if (kind == reset_place::end || (kind == reset_place::time && wanted == no_offset))
    wanted = log.end;
  const auto to = std::max(log.from, std::min(wanted, log.end));
  const auto old = group.commits.contains(source) ? group.commits.at(source) : stored_commit{no_offset, {}};
  commit_move move{old.position, moved_commit(group.name, source, old, to, kind == reset_place::shift), log.end,
                   to != wanted};
  if (redrive_progress::is_in(old)) {
    const auto limit =
        redrive_progress::read(old).map([](const redrive_progress& read) { return read.limit(); }).value_or(log.end);
    move.is_redrives = true;
    if (move.to.metadata != old.metadata)
      move.forgotten = std::max<std::int64_t>(limit - std::max(to, old.position), 0);
    return move;
  }
  move.still_done = count_done_ahead(group.name, source, move.to);
  auto done = read_done_set(old, {group.name, source}).value_or(done_set{});
  done.clip(to, log.end);
  for (const auto& [from, limit] : done.ranges)
    move.forgotten += limit - from;
  move.forgotten = std::max<std::int64_t>(move.forgotten - move.still_done, 0);
  return move;
}

/// The consumers of a bucket are members of the group `<group>-<bucket>`, and make each commit in both groups.
bool is_bucket_of(const group_snapshot& bucket, const group_snapshot& group) {
  return std::ranges::any_of(bucket.commits, [&group](const auto& entry) {
    const auto same = group.commits.find(entry.first);
    return same != group.commits.end() && same->second == entry.second && parse_marker(entry.second.metadata);
  });
}

expected<std::optional<group_snapshot>> find_live_bucket(kafka::admin& admin, const group_snapshot& group) {
  return admin.list_groups()
      .and_then([&](const std::map<std::string, std::string>& states) {
        std::set<std::string> candidates;
        for (const auto& [name, state] : states)
          if (name.starts_with(group.name + '-') && state != kafka::group_state::empty)
            candidates.insert(name);
        return look_up_groups(admin, candidates);
      })
      .map([&group](const kafka::results<group_snapshot>& candidates) -> std::optional<group_snapshot> {
        for (const auto& [name, candidate] : candidates)
          if (candidate && candidate->is_live() && is_bucket_of(*candidate, group))
            return *candidate;
        return std::nullopt;
      });
}

std::string name_members(const group_snapshot& group) {
  const auto& members = group.described.members;
  if (!members || members->empty())
    return "members";
  return fmt::format("{} {}@{}",
                     members->size() == 1 ? "the member" : std::to_string(members->size()) + " members, such as",
                     members->front().client_id, members->front().host);
}

} // namespace

stored_commit moved_commit(const std::string& group, const topic_partition& source, const stored_commit& old, offset to,
                           bool is_shift) {
  if (redrive_progress::is_in(old) && is_shift && to >= old.position)
    return {to, old.metadata};
  auto marker = parse_marker(old.metadata);
  if (!marker)
    return {to, {}};
  auto done = read_done_set(old, {group, source}).value_or(done_set{});
  done.clip(to, done.ranges.limit());
  done.first_record.reset(); // It stands for the record at the old commit.
  if (is_shift && to > old.position && !done.empty())
    return with_done_set({to, old.metadata}, {group, source}, std::move(done), old.metadata.size());
  marker->topic_id.clear(); // The new offset is one of the present topic, which may have replaced that one.
  return {to, to_metadata(*marker)};
}

expected<reset_plan> plan_reset(kafka::admin& admin, const std::string& group, const reset_scope& scope,
                                reset_target target) {
  auto found = look_up_group(admin, group);
  if (!found)
    return fail(found.error());
  if (scope.topics.empty() && found->commits.empty())
    return fail(
        errc::client_failed,
        fmt::format("the group '{}' {}; name a topic with -t to give it commits there", group,
                    found->exists() ? "has no commit in a topic that this user may describe" : "does not exist"));
  // The ends come first. Read after a time is looked up in vain, they could lie behind a record of that time.
  const auto logs = require_logs(admin, scope.topics.empty() ? kafka::topics_of(found->commits) : scope.topics);
  if (!logs)
    return fail(logs.error());
  reset_plan plan{std::move(*found), {}, logs->topics};
  const auto chosen = choose_partitions(plan, scope);
  if (!chosen)
    return fail(chosen.error());
  return find_targets(admin, plan, *chosen, target).map([&](const offset_map& targets) {
    for (const auto& [source, wanted] : targets)
      plan.moves[source] = plan_move(plan.group, source, target.kind, wanted,
                                     {logs->bounds.beginnings.at(source), logs->bounds.ends.at(source)});
    return std::move(plan);
  });
}

expected<void> require_stopped(kafka::admin& admin, const group_snapshot& group, std::string_view verb) {
  if (group.is_live())
    return fail(errc::client_failed,
                fmt::format("cannot {} the group '{}': it is live, with {}; stop its members first", verb, group.name,
                            name_members(group)));
  if (!group.described.is_simple || group.commits.empty())
    return {};
  return find_live_bucket(admin, group).and_then([&](const std::optional<group_snapshot>& bucket) -> expected<void> {
    if (!bucket)
      return {};
    return fail(errc::client_failed,
                fmt::format("cannot {} the group '{}': the group of its bucket, '{}', is live, with {}; stop its "
                            "members first",
                            verb, group.name, bucket->name, name_members(*bucket)));
  });
}

bool is_against_time(const reset_plan& plan) {
  const auto has_clock = [](const auto& next) { return !named_clock(next.second.metadata).empty(); };
  return std::ranges::any_of(plan.group.commits, has_clock) && std::ranges::any_of(plan.moves, [](const auto& next) {
           return is_rekey_topic(next.first.topic) || next.second.to.position < next.second.from;
         });
}

std::vector<std::string> rewind_commands(const reset_plan& plan) {
  constexpr std::string_view rewind = "weir checkpoints rewind --store STORE";
  std::vector<std::string> commands;
  for (const auto& [topic, layout] : plan.topics) {
    const auto moves = kafka::of_topics(plan.moves, {topic});
    std::set<offset> targets;
    for (const auto& [source, move] : moves)
      targets.insert(move.to.position);
    if (moves.size() == layout.partitions.size() && targets == std::set{offset{0}}) {
      commands.push_back(fmt::format("{} --topic {} --offset {}", rewind, topic, targets.begin()->value));
      continue;
    }
    for (const auto& [source, move] : moves)
      commands.push_back(
          fmt::format("{} --partition '{}' --offset {}", rewind, to_string(source), move.to.position.value));
  }
  return commands;
}

expected<void> carry_out(kafka::admin& admin, const reset_plan& plan) {
  const auto& group = plan.group;
  commit_map commits;
  for (const auto& [source, move] : plan.moves)
    commits.emplace(source, move.to);
  return kafka::only_result(admin.commits({group.name})).and_then([&](const commit_map& present) -> expected<void> {
    if (present != group.commits)
      return fail(
          errc::client_failed,
          fmt::format("cannot reset the group '{}': its commits are moving, so a consumer is live; stop it first",
                      group.name));
    return admin.set_commits(group.name, commits);
  });
}

} // namespace weir::detail
