// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/checkup/examination.hpp>

#include <weir/config/values.hpp>
#include <weir/runtime/checkup/rights.hpp>
#include <weir/runtime/consumer/cluster_snapshot.hpp>
#include <weir/runtime/kafka/probe.hpp>
#include <weir/runtime/network/address.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <future>

namespace weir::detail {

namespace {

using findings = std::vector<finding>;
using visits = std::map<std::string, expected<broker_list>>;

expected<broker_list> visit_broker(settings options, const std::string& address) {
  options.brokers = address;
  options.memo = std::make_shared<cluster_memo>();
  return parse_address(address, 9092)
      .and_then([](const host_port& at) { return look_up_host(at.host); })
      .and_then([&](const std::string&) { return kafka::list_live_brokers(options); });
}

/// Tries the addresses that are new, many at once, because each may take the whole timeout.
void visit_brokers(const settings& options, const std::string& addresses, visits& seen) {
  constexpr std::size_t max_at_once = 16;
  std::map<std::string, std::future<expected<broker_list>>> running;
  const auto collect = [&] {
    for (auto& [address, result] : std::exchange(running, {}))
      seen.emplace(address, result.get());
  };
  for (const auto& address : split_list(addresses)) {
    if (!seen.contains(address) && !running.contains(address))
      running.emplace(address, std::async(std::launch::async, visit_broker, options, address));
    if (running.size() == max_at_once)
      collect();
  }
  collect();
}

/// A dead address in the list is harmless if another answers. One that the cluster advertises is not.
findings judge_brokers(const visits& seen, const broker_list& live) {
  findings found;
  const auto advertised = split_list(live.brokers);
  for (const auto& [address, result] : seen) {
    const bool is_advertised = std::ranges::find(advertised, address) != advertised.end();
    if (!result)
      found.push_back({is_advertised || advertised.empty() ? finding_kind::problem : finding_kind::warning,
                       fmt::format("{}{}: {}", address, is_advertised ? ", which the cluster advertises" : "",
                                   result.error().message)});
    else if (result->cluster_id != live.cluster_id)
      found.push_back({finding_kind::problem, fmt::format("{} belongs to another cluster, {}, than the others, {}",
                                                          address, result->cluster_id, live.cluster_id)});
    else
      found.push_back({finding_kind::fine, fmt::format("{}: connected to the cluster {}", address, live.cluster_id)});
  }
  return found;
}

expected<findings> examine_topics(const settings& options, const kafka::cluster& cluster) {
  return cluster.topics(options.reads).map([&](const kafka::topic_map& topics) {
    std::vector<std::string> names;
    for (const auto& [name, layout] : topics)
      names.push_back(name);
    auto min = cluster.min_in_sync(names);
    findings found;
    for (const auto& [name, layout] : topics)
      std::ranges::move(judge_topic(name, layout, min[name]), std::back_inserter(found));
    for (const auto& [name, layout] : topics)
      if (const auto whole = kafka::check_layout(options.buckets, name, layout); !whole)
        found.push_back({finding_kind::problem, whole.error().message});
    if (topics.empty())
      found.push_back({finding_kind::warning, "no topic matches '" + options.pattern + "'"});
    auto sources = select_partitions(options.reads, topics);
    for (const auto& source : options.reads.partitions)
      if (const auto obstacle = kafka::find_obstacle(topics, source);
          obstacle && obstacle->code == errc::unknown_partition)
        found.push_back({finding_kind::problem, obstacle->message});
    std::erase_if(sources, [&topics](const auto& source) { return kafka::find_obstacle(topics, source).has_value(); });
    std::ranges::move(examine_rights(options, cluster, sources), std::back_inserter(found));
    return found;
  });
}

} // namespace

std::vector<finding> judge_topic(const std::string& name, const kafka::topic_layout& layout, std::int64_t min_in_sync) {
  if (layout.problem)
    return {{finding_kind::problem, layout.problem->message}};
  partition_list leaderless;
  partition_list short_of_least;
  partition_list behind;
  std::size_t replicas = std::numeric_limits<std::size_t>::max();
  for (std::int32_t number = 0; const auto& partition : layout.partitions) {
    const topic_partition source{name, number++};
    replicas = std::min(replicas, partition.replicas.size());
    if (!partition.has_leader)
      leaderless.push_back(source);
    else if (std::ssize(partition.in_sync) < std::min<std::int64_t>(min_in_sync, std::ssize(partition.replicas)))
      short_of_least.push_back(source);
    else if (std::ssize(partition.in_sync) < std::ssize(partition.replicas))
      behind.push_back(source);
  }
  findings found;
  if (!leaderless.empty())
    found.push_back({finding_kind::problem,
                     fmt::format("no leader for {}: no replica that is in sync is up, so nothing can be read",
                                 to_string(leaderless))});
  if (!short_of_least.empty())
    found.push_back(
        {finding_kind::problem,
         fmt::format("too few in-sync replicas for {}: min.insync.replicas is {}, so writes fail or stay hidden",
                     to_string(short_of_least), min_in_sync)});
  if (!behind.empty())
    found.push_back({finding_kind::warning, fmt::format("not all replicas of {} are in sync", to_string(behind))});
  if (replicas == 1)
    found.push_back(
        {finding_kind::warning,
         fmt::format("the topic '{}' has replication factor 1, so it stalls while a broker is down", name)});
  if (found.empty())
    found.push_back(
        {finding_kind::fine, fmt::format("the topic '{}' has {} partition(s), each with {} replicas in sync", name,
                                         layout.partitions.size(), replicas)});
  return found;
}

expected<std::vector<finding>> examine(const settings& options) {
  visits seen;
  visit_brokers(options, options.brokers, seen);
  auto reached = options;
  broker_list live;
  for (const auto& [address, result] : seen) {
    if (!result && (result.error().code == errc::invalid_option || result.error().code == errc::unsupported))
      return fail(result.error());
    if (result && live.brokers.empty())
      std::tie(reached.brokers, live) = std::pair{address, *result};
  }
  visit_brokers(options, live.brokers, seen);
  auto found = judge_brokers(seen, live);
  if (live.brokers.empty())
    return found;
  const auto topics = kafka::probe(
      reached, [&](const kafka::cluster& cluster, const broker_list&) { return examine_topics(options, cluster); });
  std::ranges::copy(topics ? *topics : findings{{finding_kind::problem, topics.error().message}},
                    std::back_inserter(found));
  return found;
}

} // namespace weir::detail
