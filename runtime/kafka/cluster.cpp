// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/cluster.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail::kafka {

namespace {

std::string describe_leaderless(const topic_partition& source, const partition_layout& layout) {
  if (layout.replicas.size() == 1)
    return fmt::format("{} has no leader: its replication factor is 1, and broker {}, which has it, is down",
                       to_string(source), layout.replicas.front());
  return to_string(source) + " has no leader: no replica that is in sync is up";
}

} // namespace

expected<offset_map> cluster::ends(const partition_list& sources) const {
  return sources.empty() ? offset_map{} : api_->ends(sources);
}

expected<log_bounds> cluster::bounds(const partition_list& sources, const partition_list& with_ends) const {
  return (sources.empty() ? offset_map{} : api_->beginnings(sources)).and_then([&](const offset_map& beginnings) {
    return ends(with_ends).map([&](const offset_map& found) { return log_bounds{beginnings, found}; });
  });
}

expected<offset_map> cluster::first_at(const partition_list& sources, timestamp time) const {
  return sources.empty() ? offset_map{} : api_->first_at(sources, time);
}

expected<commit_map> cluster::committed(const partition_list& sources) const {
  return sources.empty() ? commit_map{} : api_->committed(sources);
}

expected<void> cluster::commit(const commit_map& commits) const {
  return commits.empty() ? expected<void>{} : api_->commit(commits);
}

std::optional<error> find_obstacle(const topic_map& topics, const topic_partition& source) {
  const auto found = topics.find(source.topic);
  if (found == topics.end())
    return error{errc::unknown_topic, fmt::format("the topic '{}' does not exist", source.topic)};
  const auto& [problem, partitions] = found->second;
  if (problem)
    return problem;
  if (source.partition >= std::ssize(partitions))
    return error{errc::unknown_partition, fmt::format("the topic '{}' has no partition {}; it has 0 to {}",
                                                      source.topic, source.partition, std::ssize(partitions) - 1)};
  if (const auto& layout = partitions[static_cast<std::size_t>(source.partition)]; !layout.has_leader)
    return error{errc::unreachable, describe_leaderless(source, layout)};
  return std::nullopt;
}

} // namespace weir::detail::kafka
