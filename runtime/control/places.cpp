// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/control/places.hpp>

#include <weir/config/detail/combinations.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

/// What Kafka says of the partitions that it serves.
struct log_facts {
  log_bounds bounds;
  commit_map commits;
  offset_map at_time;
};

expected<log_facts> look_up_facts(const kafka::cluster& cluster, const place_map& places) {
  partition_list all;
  partition_list by_commit;
  std::map<std::int64_t, partition_list> by_time;
  for (const auto& [source, wanted] : places) {
    all.push_back(source);
    if (wanted.kind == place_kind::committed)
      by_commit.push_back(source);
    if (wanted.kind == place_kind::time)
      by_time[wanted.value].push_back(source);
  }
  log_facts facts;
  // The ends are read before the times, so that a record which arrives in between is not skipped.
  auto outcome = cluster.bounds(all)
                     .and_then([&](log_bounds bounds) {
                       facts.bounds = std::move(bounds);
                       return cluster.committed(by_commit);
                     })
                     .map([&](commit_map commits) { facts.commits = std::move(commits); });
  for (const auto& [time, sources] : by_time)
    if (outcome)
      outcome = cluster.first_at(sources, timestamp{milliseconds{time}}).map([&](offset_map found) {
        facts.at_time.merge(found);
      });
  return outcome.map([&] { return facts; });
}

expected<offset> resolve_place(const log_facts& facts, const topic_partition& source, place wanted, bool clamps) {
  const auto beginning = facts.bounds.beginnings.at(source);
  const auto end = facts.bounds.ends.at(source);
  auto found = wanted.kind == place_kind::beginning ? beginning : end;
  if (wanted.kind == place_kind::offset)
    found = {wanted.value};
  if (wanted.kind == place_kind::time && facts.at_time.at(source) != no_offset)
    return facts.at_time.at(source);
  if (wanted.kind == place_kind::committed && !facts.commits.contains(source))
    return fail(errc::offset_out_of_range, to_string(source) + " has no commit");
  if (wanted.kind == place_kind::committed)
    found = facts.commits.at(source).position;
  if (clamps || (found >= beginning && found <= end))
    return std::min(std::max(found, beginning), end);
  return fail(errc::offset_out_of_range, fmt::format("offset {} is outside the log of {}, which runs from {} to {}",
                                                     found.value, to_string(source), beginning.value, end.value));
}

} // namespace

expected<void> check_targets(const partition_list& targets, bool allows_whole) {
  if (targets.empty())
    return fail(errc::invalid_command, "the command names no topic or partition");
  if (targets.size() > max_targets)
    return fail(errc::invalid_command, fmt::format("the command names more than {} topics or partitions", max_targets));
  for (const auto& target : targets) {
    if (allows_whole && target == everything())
      continue;
    if (auto valid = check_name("topic", target.topic); !valid)
      return valid;
    if (target.partition < (allows_whole ? all_partitions : 0))
      return fail(errc::invalid_command, to_string(target) + " is not a partition; their numbers start at 0");
  }
  return {};
}

std::string describe_targets(const partition_list& targets) {
  auto text = to_string(targets);
  for (std::size_t at = 0; (at = text.find("[-1]")) != std::string::npos;)
    text.replace(at, 4, at == 0 || text[at - 1] == ' ' ? "everything" : "");
  return text;
}

expected<place_map> recall_commits(place_map places, const desired_state& present) {
  for (auto& [source, wanted] : places) {
    if (present.options->has_group || wanted.kind != place_kind::committed)
      continue;
    const auto commit = present.plan->history().of(source).commit;
    if (!commit)
      return fail(errc::offset_out_of_range, to_string(source) + " has no commit");
    wanted = place::at(commit->position);
  }
  return places;
}

expected<resolved_places> resolve_places(const kafka::cluster& cluster, const kafka::topic_map& topics,
                                         const place_map& places, bool clamps) {
  resolved_places resolved;
  place_map served;
  for (const auto& [source, wanted] : places) {
    if (wanted.kind == place_kind::unchanged || wanted.kind > place_kind::time || wanted.value < 0)
      return fail(errc::invalid_command, "the command needs a place for " + to_string(source) +
                                             ": the beginning, the end, an offset from 0 or a time from 1970");
    if (const auto obstacle = kafka::find_obstacle(topics, source))
      resolved.emplace(source, fail(*obstacle));
    else
      served.emplace(source, wanted);
  }
  return look_up_facts(cluster, served).map([&](const log_facts& facts) {
    for (const auto& [source, wanted] : served)
      resolved.emplace(source, resolve_place(facts, source, wanted, clamps));
    return resolved;
  });
}

} // namespace weir::detail
