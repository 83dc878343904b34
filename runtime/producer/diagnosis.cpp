// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/producer/diagnosis.hpp>

#include <spdlog/fmt/fmt.h>

#include <thread>

namespace weir::detail {

std::optional<error> diagnose_timeout(const kafka::cluster& cluster, const topic_partition& target) {
  const auto topics = cluster.topics({read_mode::subscription, {target.topic}});
  if (!topics)
    return topics.error();
  const auto found = topics->find(target.topic);
  if (found == topics->end() || found->second.problem)
    return kafka::find_obstacle(*topics, target);
  const auto min = cluster.min_in_sync({target.topic})[target.topic];
  for (topic_partition next{target.topic, 0}; const auto& layout : found->second.partitions) {
    if (target.partition < 0 || next == target) {
      if (!layout.has_leader)
        return kafka::find_obstacle(*topics, next);
      if (std::ssize(layout.in_sync) < min)
        return error{errc::too_few_replicas, fmt::format("{} has {} replica(s) in sync, and min.insync.replicas is {}",
                                                         to_string(next), layout.in_sync.size(), min)};
    }
    ++next.partition;
  }
  return std::nullopt;
}

expected<kafka::topic_map> require_topics(const kafka::cluster& cluster, const std::set<std::string>& topics,
                                          milliseconds missing_timeout) {
  const auto deadline = deadline_after(std::chrono::steady_clock::now(), missing_timeout);
  for (;; std::this_thread::sleep_for(milliseconds{50})) {
    auto found = topics.empty() ? kafka::topic_map{} : cluster.topics({read_mode::subscription, topics});
    if (!found)
      return fail(found.error());
    std::optional<error> problem;
    for (const auto& [name, layout] : *found)
      problem = problem ? problem : layout.problem;
    if (!problem)
      return found;
    if (problem->code == errc::denied || std::chrono::steady_clock::now() >= deadline)
      return fail(*problem);
  }
}

expected<void> require_writable(const kafka::cluster& cluster, const std::string& topic, const settings& connection,
                                milliseconds missing_timeout) {
  const bool may_create = connection.property("allow.auto.create.topics") == "true";
  const auto found = require_topics(cluster, {topic}, may_create ? connection.broker_timeout : missing_timeout);
  if (found)
    return {};
  auto reason = found.error();
  if (reason.code == errc::unknown_topic && !may_create)
    reason.message += "; create it, or let the broker do so with the property allow.auto.create.topics=true";
  if (reason.code == errc::denied)
    reason.message += "; a producer needs Write";
  return fail(std::move(reason));
}

expected<void> require_buckets(const kafka::cluster& cluster, const producer_settings& options) {
  if (options.buckets.empty())
    return {};
  const auto& topic = options.bucket_topic;
  return require_topics(cluster, {topic}).and_then([&](const kafka::topic_map& found) {
    return kafka::check_layout(options.buckets, topic, found.at(topic));
  });
}

} // namespace weir::detail
