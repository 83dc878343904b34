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

expected<offset_map> cluster_api::first_at_each(const time_map& times) const {
  offset_map found;
  for (const auto& [source, time] : times) {
    auto first = first_at({source}, time);
    if (!first)
      return first;
    found.merge(*first);
  }
  return found;
}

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

expected<offset_map> cluster::first_at_each(const time_map& times) const {
  return times.empty() ? offset_map{} : api_->first_at_each(times);
}

expected<commit_map> cluster::committed(const partition_list& sources) const {
  return sources.empty() ? commit_map{} : api_->committed(sources);
}

expected<void> cluster::commit(const commit_map& commits) const {
  if (commits.empty())
    return {};
  return (fence_ ? fence_->commit(commits) : expected<void>{}).and_then([&] { return api_->commit(commits); });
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

expected<void> check_layout(const bucket_shares& buckets, const std::string& topic, const topic_layout& found) {
  if (const auto layout = bucket_layout(buckets, static_cast<std::int32_t>(found.partitions.size()));
      !layout && !found.problem)
    return fail(layout.error().code, "the topic '" + topic + "': " + layout.error().message);
  return {};
}

bool is_group_denial(const error& reason) {
  return reason.code == errc::denied && reason.message.find("on the group") != std::string::npos;
}

std::map<std::string, error> try_by_topic(const std::set<std::string>& topics,
                                          const std::function<expected<void>(const std::set<std::string>&)>& attempt) {
  std::map<std::string, error> failures;
  for (std::vector<std::set<std::string>> parts(topics.empty() ? 0 : 1, topics); !parts.empty();) {
    const auto part = std::move(parts.back());
    parts.pop_back();
    const auto outcome = attempt(part);
    if (outcome)
      continue;
    if (part.size() > 1 && outcome.error().code == errc::denied && !is_group_denial(outcome.error())) {
      const auto middle = std::next(part.begin(), std::ssize(part) / 2);
      parts.emplace_back(middle, part.end());
      parts.emplace_back(part.begin(), middle);
    } else {
      for (const auto& topic : part)
        failures.emplace(topic, outcome.error());
    }
  }
  return failures;
}

} // namespace weir::detail::kafka
