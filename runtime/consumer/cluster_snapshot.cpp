// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/cluster_snapshot.hpp>

#include <weir/runtime/consumer/last_records.hpp>
#include <weir/runtime/consumer/log_inspection.hpp>
#include <weir/runtime/consumer/watched_group.hpp>

#include <weir/config/detail/region_settings.hpp>

#include <thread>

namespace weir::detail {

namespace {

expected<void> require_readable(const kafka::topic_map& topics, const partition_list& sources, bool needs_leader) {
  for (const auto& source : sources)
    if (const auto obstacle = kafka::find_obstacle(topics, source);
        obstacle && (needs_leader || obstacle->code != errc::unreachable))
      return fail(*obstacle);
  return {};
}

expected<void> look_up_offsets(const settings& options, const kafka::cluster& cluster, const kafka::topic_map& topics,
                               cluster_snapshot& found) {
  // Only these partitions need a leader now. Any other starts when it has one.
  const auto needed = options.until_end ? found.partitions : unstarted_partitions(options, found);
  return require_readable(topics, needed, true)
      .and_then([&] { return cluster.bounds(needed); })
      .and_then([&](const log_bounds& bounds) -> expected<offset_map> {
        // The bounds are read before the time is looked up, so that no record in between is skipped.
        found.bounds = bounds;
        if (!options.start_time && options.reset != offset_reset::by_duration)
          return offset_map{};
        return cluster.first_at(needed, options.start_time.value_or(reset_time(options, cluster.now())));
      })
      .and_then([&](const offset_map& times) {
        found.at_start_time = times;
        return options.end_time ? cluster.first_at(needed, *options.end_time) : offset_map{};
      })
      .map([&](const offset_map& times) {
        for (const auto& [source, first] : times)
          if (first != no_offset)
            found.stops[source] = std::min(first, found.bounds.ends.at(source));
      });
}

/// The part of each log in which `last` counts.
range_map readable_ranges(const settings& options, const cluster_snapshot& found) {
  range_map ranges;
  for (const auto& [source, end] : found.bounds.ends) {
    const auto from = options.start_time ? found.at_start_time.at(source) : found.bounds.beginnings.at(source);
    const auto to = found.stops.contains(source) ? found.stops.at(source) : end;
    ranges[source] = {from == no_offset ? to : std::min(from, to), to};
  }
  return ranges;
}

expected<cluster_snapshot> add_starts(const settings& options, const kafka::cluster& cluster, cluster_snapshot found) {
  if (!options.last && options.watched_group.empty())
    return found;
  return (options.last ? find_last_records(options, cluster, readable_ranges(options, found))
                       : read_watched_group(options, found.partitions))
      .map([&](offset_map starts) {
        found.starts = std::move(starts);
        return std::move(found);
      });
}

/// A partition may start long after the snapshot. By then its topic may have been replaced, which voids the offsets
/// that are found here, or its commit may have expired. The identity of its log tells the two apart.
std::map<topic_partition, log_identity> identify_logs(const settings& options, const kafka::cluster& cluster,
                                                      const kafka::topic_map& topics, const partition_list& sources) {
  past_map pasts;
  if (!options.region)
    for (const auto& source : sources)
      if (!kafka::find_obstacle(topics, source))
        pasts.try_emplace(source);
  std::map<topic_partition, log_identity> found;
  for (const auto& [source, log] : inspect_logs(cluster, topics, pasts).value_or(log_states{}))
    found.emplace(source, log.identity);
  return found;
}

expected<cluster_snapshot> describe_topics(const settings& options, const selection& reads,
                                           const kafka::cluster& cluster, const kafka::topic_map& topics) {
  cluster_snapshot found;
  const auto named = reads.named_topics();
  for (const auto& [name, layout] : topics) {
    if (layout.problem && named.contains(name))
      return fail(*layout.problem);
    found.partition_counts[name] = static_cast<std::int32_t>(layout.partitions.size());
    if (const auto whole = kafka::check_layout(reads.buckets, name, layout); !whole)
      return fail(whole.error());
  }
  found.partitions = select_partitions(reads, topics);
  found.logs = identify_logs(options, cluster, topics, found.partitions);
  return require_readable(topics, found.partitions, false)
      .and_then([&] { return cluster.committed(options.has_group ? found.partitions : partition_list{}); })
      .and_then([&](const commit_map& commits) {
        found.commits = commits;
        return look_up_offsets(options, cluster, topics, found);
      })
      .map([&] { return found; });
}

} // namespace

partition_list select_partitions(const selection& reads, const kafka::topic_map& topics) {
  if (reads.mode == read_mode::assignment)
    return {reads.partitions.begin(), reads.partitions.end()};
  partition_list selected;
  for (const auto& [name, layout] : topics) {
    const auto part = reads.part_of(static_cast<std::int32_t>(layout.partitions.size()));
    for (auto partition = part.first; partition < part.first + part.count; ++partition)
      selected.push_back({name, partition});
  }
  return selected;
}

expected<cluster_snapshot> take_cluster_snapshot(const settings& options, const selection& reads,
                                                 const kafka::cluster& cluster) {
  const auto begun = std::chrono::steady_clock::now();
  auto patience = options.broker_timeout;
  // Commits cannot be read until a dead member's transaction has timed out, which Kafka looks for every 10 s.
  if (options.region && options.region->is_transactional)
    patience += options.region->transaction_timeout.value_or(milliseconds{}) + std::chrono::seconds{15};
  for (;;) {
    const auto topics = cluster.topics(reads);
    if (!topics)
      return fail(topics.error());
    auto found = describe_topics(options, reads, cluster, *topics);
    if (found)
      return add_starts(options, cluster, std::move(*found));
    if (found.error().code == errc::denied)
      return found;
    // Brokers need a moment to learn of a new topic, and longer to elect leaders and load a group.
    const bool is_unknown = found.error().code == errc::invalid_option || found.error().code == errc::unknown_topic ||
                            found.error().code == errc::unknown_partition;
    if (std::chrono::steady_clock::now() - begun >= (is_unknown ? milliseconds{1000} : patience))
      return found;
    std::this_thread::sleep_for(milliseconds{50});
  }
}

} // namespace weir::detail
