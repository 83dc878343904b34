// SPDX-License-Identifier: Apache-2.0
#include "scenarios.hpp"

#include "describing.hpp"
#include "execute.hpp"
#include "failover.hpp"
#include "measure.hpp"
#include "memory.hpp"
#include "metrics.hpp"
#include "nexmark/scenarios.hpp"
#include "peers.hpp"
#include "pool_delays.hpp"
#include "pools.hpp"
#include "priorities.hpp"
#include "producing.hpp"
#include "regions.hpp"
#include "scaling.hpp"
#include "state.hpp"
#include "wide_pools.hpp"
#include "workload.hpp"

#include <weir/runtime/kafka/sandbox.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

namespace weir::bench {

namespace {

void check_busy(const std::string& brokers) {
  const auto [kafka, topic] = load(brokers, {.records = 3'000'000});
  fmt::print("\nA slow receiver's busy time, medians of 3 rounds\n");
  for (const auto& [microseconds, records] : {std::pair{"2", "3000000"}, {"10", "1200000"}}) {
    std::vector<double> shares(3);
    for (auto& share : shares)
      share = measure_apart({"busy", brokers, topic, microseconds, records}).figures.at(0);
    fmt::print("{:>3} microseconds a record  {:.1f}%\n", microseconds, median(shares) * 100);
  }
}

void compare_latency(const plan& wanted) {
  std::array<std::vector<double>, 4> delays;
  std::vector<double> gaps;
  for (int round = 0; round < wanted.rounds; ++round) {
    const auto figures = measure_apart({"latency", wanted.brokers()}).figures;
    for (std::size_t i = 0; i < delays.size(); ++i)
      delays[i].push_back(figures.at(i));
    gaps.push_back(figures.at(3) - figures.at(1));
  }
  fmt::print("\nLatency at 1,000 records a second, medians of {} round(s)\n", wanted.rounds);
  fmt::print("loop     p50 {:.2f} ms  p99 {:.2f} ms\n", median(delays[0]), median(delays[1]));
  fmt::print("library  p50 {:.2f} ms  p99 {:.2f} ms\n", median(delays[2]), median(delays[3]));
  fmt::print("p99 above the loop's in the same round: {:.2f} ms ({:.2f} to {:.2f})\n", median(gaps),
             std::ranges::min(gaps), std::ranges::max(gaps));
}

void check_idle(const std::string& brokers) {
  const auto [kafka, topic] = load(brokers, {});
  fmt::print("\nIdle, on 8 partitions for 10 s: {:.2f}% of a core\n",
             measure_apart({"idle", brokers, topic}).figures.at(0) * 100);
}

void check_failover(const plan& wanted) {
  const auto [stalls, delays] = measure_failovers(wanted.dir, 9);
  fmt::print("\nFrom a new leader's election to the next record, in {} kills\n", delays.size());
  fmt::print("median {:.2f} s, from {:.2f} to {:.2f} s; from the kill, median {:.2f} s\n", median(delays),
             std::ranges::min(delays), std::ranges::max(delays), median(stalls));
}

} // namespace

void run_scenario(const std::string& name, const plan& wanted) {
  const auto on_brokers = [](void (*scenario)(const std::string&)) {
    return [scenario](const plan& given) { scenario(given.brokers()); };
  };
  const std::map<std::string, std::function<void(const plan&)>> scenarios{
      {"latency", compare_latency},
      {"memory", check_memory},
      {"growth", check_growth},
      {"failover", check_failover},
      {"describe", compare_describing},
      {"nexmark", nexmark::compare_engines},
      {"nexmark-growth", nexmark::check_growth},
      {"timers", nexmark::check_timers},
      {"idle", on_brokers(check_idle)},
      {"busy", on_brokers(check_busy)},
      {"region", on_brokers(compare_region)},
      {"state", on_brokers(check_large_state)},
      {"state-memory", on_brokers(check_state_memory)},
      {"produce", on_brokers(compare_producing)},
      {"exactly-once", on_brokers(compare_exactly_once)},
      {"metrics", on_brokers(check_metrics)},
      {"pool", on_brokers(compare_pools)},
      {"peers-pool", compare_wide_pools},
      {"pool-urgent", on_brokers(check_urgent_start)},
      {"pool-waits", compare_waits},
      {"remote", on_brokers(compare_remote)},
      {"priority", on_brokers(check_priorities)}};
  if (name.starts_with("peers-") && !scenarios.contains(name)) {
    compare_peers(name, wanted);
    return;
  }
  if (!scenarios.contains(name))
    throw std::invalid_argument{
        fmt::format("'{}' is not one of {}", name, fmt::join(std::views::keys(scenarios), ", "))};
  scenarios.at(name)(wanted);
}

} // namespace weir::bench
