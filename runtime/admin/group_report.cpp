// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/admin/group_report.hpp>

#include <weir/runtime/admin/topic_report.hpp>
#include <weir/runtime/offsets/done_metadata.hpp>

namespace weir::detail {

namespace {

std::set<std::string> topics_read_by(const group_snapshot& group) {
  auto topics = kafka::topics_of(group.commits);
  if (const auto& members = group.described.members)
    for (const auto& next : *members)
      for (const auto& source : next.partitions)
        topics.insert(source.topic);
  return topics;
}

/// Gives an entry to each partition of the topics, and to each that the group knows although the topic does not.
void add_partitions(group_report& report, const kafka::topic_map& topics) {
  auto& partitions = report.partitions;
  for (const auto& [name, layout] : topics)
    for (std::int32_t number = 0; number < std::ssize(layout.partitions); ++number)
      partitions[{name, number}];
  for (const auto& [source, stored] : report.group.commits)
    if (topics.contains(source.topic)) {
      partitions[source].commit = stored.position;
      partitions[source].done_ahead = count_done_ahead(report.group.name, source, stored);
    }
  for (const auto& next : report.group.described.members.value_or(std::vector<kafka::group_member>{}))
    for (const auto& source : next.partitions)
      if (topics.contains(source.topic) && source.partition >= 0)
        partitions[source].owner = {next.id, next.client_id, next.instance_id, next.host, {}};
  for (auto& [source, partition] : partitions)
    partition.problem = kafka::find_obstacle(topics, source);
}

/// A commit past the end counts as no lag, so that it cannot hide the lag of other partitions.
std::optional<std::int64_t> sum_of_lags(const commit_map& commits, const offset_map& ends) {
  std::int64_t sum = 0;
  for (const auto& [source, stored] : commits) {
    if (!ends.contains(source))
      return std::nullopt;
    sum += std::max<std::int64_t>(ends.at(source) - stored.position, 0);
  }
  return commits.empty() ? std::nullopt : std::optional{sum};
}

expected<offset_map> ends_of_commits(kafka::admin& admin, const kafka::results<group_snapshot>& groups) {
  std::set<std::string> topics;
  for (const auto& [name, group] : groups)
    if (group)
      topics.merge(kafka::topics_of(group->commits));
  return admin.logs(topics).map([](kafka::topic_logs logs) { return std::move(logs.bounds.ends); });
}

bool is_still_true(const partition_report& earlier, const partition_report& now) {
  if (earlier.oldest.problem)
    return earlier.oldest.problem->code == errc::denied;
  return earlier.oldest.kind == oldest_record::outcome::found && earlier.commit == now.commit &&
         earlier.oldest.at >= now.beginning && earlier.oldest.at < now.end;
}

} // namespace

std::int64_t count_done_ahead(const std::string& group, const topic_partition& source, const stored_commit& commit) {
  std::int64_t count = 0;
  for (const auto done = read_done_set(commit, {group, source}).value_or(done_set{});
       const auto& [from, to] : done.ranges)
    count += to - from;
  return count;
}

expected<group_report> report_group(kafka::admin& admin, const std::string& group,
                                    const std::set<std::string>& topics) {
  auto found = look_up_group(admin, group);
  if (!found || !found->exists())
    return fail(found ? no_such_group(group) : found.error());
  // The ends are read after the commits, so that a busy group does not seem to be ahead of its logs.
  return (topics.empty() ? admin.logs(topics_read_by(*found)) : require_logs(admin, topics))
      .map([&](const kafka::topic_logs& logs) {
        group_report report{std::move(*found), std::chrono::floor<milliseconds>(std::chrono::system_clock::now()),
                            std::chrono::steady_clock::now()};
        add_partitions(report, logs.topics);
        for (const auto& [source, end] : logs.bounds.ends) {
          report.partitions[source].beginning = logs.bounds.beginnings.at(source);
          report.partitions[source].end = end;
        }
        return report;
      });
}

void add_oldest_records(const settings& options, group_report& report, const group_report* earlier) {
  std::map<topic_partition, backlog> backlogs;
  for (auto& [source, partition] : report.partitions) {
    const auto from = std::max(partition.commit, partition.beginning);
    if (!partition.lag() || from >= partition.end)
      continue;
    if (earlier && earlier->partitions.contains(source) && is_still_true(earlier->partitions.at(source), partition))
      partition.oldest = earlier->partitions.at(source).oldest;
    else
      backlogs[source] = {from, partition.end};
  }
  for (auto& [source, oldest] : find_oldest_records(options, backlogs))
    report.partitions.at(source).oldest = std::move(oldest);
}

expected<std::vector<group_summary>> summarise_groups(kafka::admin& admin) {
  const auto states = admin.list_groups();
  if (!states)
    return fail(states.error());
  std::set<std::string> names;
  for (const auto& [name, state] : *states)
    names.insert(name);
  const auto groups = look_up_groups(admin, names);
  if (!groups)
    return fail(groups.error());
  return ends_of_commits(admin, *groups).map([&](const offset_map& ends) {
    std::vector<group_summary> summaries;
    for (const auto& [name, group] : *groups) {
      if (!group) {
        summaries.push_back({.name = name, .state = states->at(name), .problem = group.error()});
      } else if (group->exists()) {
        const auto& members = group->described.members;
        summaries.push_back({name, group->described.state, members ? std::optional{std::ssize(*members)} : std::nullopt,
                             sum_of_lags(group->commits, ends), topics_read_by(*group)});
      }
    }
    return summaries;
  });
}

} // namespace weir::detail
