// SPDX-License-Identifier: Apache-2.0
#include "scenarios.hpp"

#include "execute.hpp"
#include "failover.hpp"
#include "measure.hpp"
#include "metrics.hpp"
#include "peers.hpp"
#include "pools.hpp"
#include "priorities.hpp"
#include "producing.hpp"
#include "regions.hpp"
#include "scaling.hpp"
#include "workload.hpp"

#include <weir/runtime/kafka/sandbox.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

namespace weir::bench {

namespace {

void compare_speed(const std::string& brokers) {
  constexpr std::int64_t records = 8'000'000;
  constexpr int rounds = 7;
  const auto loaded = load(brokers, {.records = records});
  const auto& topic = loaded.second;
  const std::array<std::string, 5> readers{"loop", "library", "command", "untuned", "two-pollers"};
  const auto run_once = [&](const std::string& reader) {
    if (reader != "command")
      return measure_apart({"speed", brokers, topic, reader, std::to_string(records)});
    auto result = execute({"weir", "consume", "-b", brokers, "-t", topic, "-G", fresh_group(), "--start-position",
                           "beginning", "--until-end", "--format", "none"});
    if (result.figures.at(0) != records)
      throw std::runtime_error{"weir consume read another number of records"};
    result.figures = {result.figures.at(2)};
    return result;
  };
  const auto checksum = run_once("loop").figures.at(1); // This round also warms the broker up.
  std::map<std::string, std::vector<double>> speeds;
  std::map<std::string, std::vector<double>> ratios;
  std::map<std::string, std::vector<double>> costs;
  for (int round = 0; round < rounds; ++round) {
    for (const auto& reader : readers) {
      const auto result = run_once(reader);
      if (result.figures.size() > 1 && result.figures[1] != checksum)
        throw std::runtime_error{reader + " read other records than the loop"};
      speeds[reader].push_back(result.figures[0] / 1e6);
      ratios[reader].push_back(speeds[reader].back() / speeds["loop"].back());
      costs[reader].push_back(result.cpu_seconds / records * 1e9);
    }
  }
  fmt::print("\nSpeed: {} records of 100 bytes in 8 partitions, medians of {} rounds (target: 2 times the loop)\n",
             records, rounds);
  fmt::print("{:<12} {:>12} {:>14} {:>16} {:>16}\n", "reader", "M records/s", "times the loop", "round by round",
             "CPU ns a record");
  for (const auto& reader : readers)
    fmt::print("{:<12} {:>12.2f} {:>14.2f} {:>8.2f} to {:.2f} {:>16.0f}\n", reader, median(speeds[reader]),
               median(speeds[reader]) / median(speeds["loop"]), std::ranges::min(ratios[reader]),
               std::ranges::max(ratios[reader]), median(costs[reader]));
}

void check_busy(const std::string& brokers) {
  const auto [kafka, topic] = load(brokers, {.records = 3'000'000});
  fmt::print("\nA slow receiver's busy time, medians of 3 rounds (target: 95%)\n");
  for (const auto& [microseconds, records] : {std::pair{"2", "3000000"}, {"10", "1200000"}}) {
    std::vector<double> shares(3);
    for (auto& share : shares)
      share = measure_apart({"busy", brokers, topic, microseconds, records}).figures.at(0);
    fmt::print("{:>3} microseconds a record  {:.1f}%\n", microseconds, median(shares) * 100);
  }
}

void compare_latency(const std::string& brokers) {
  std::array<std::vector<double>, 4> delays;
  std::vector<double> gaps;
  for (int round = 0; round < 5; ++round) {
    const auto figures = measure_apart({"latency", brokers}).figures;
    for (std::size_t i = 0; i < delays.size(); ++i)
      delays[i].push_back(figures.at(i));
    gaps.push_back(figures.at(3) - figures.at(1));
  }
  fmt::print("\nLatency at 1,000 records a second, medians of 5 rounds (target: p99 within 1 ms of the loop's)\n");
  fmt::print("loop     p50 {:.2f} ms  p99 {:.2f} ms\n", median(delays[0]), median(delays[1]));
  fmt::print("library  p50 {:.2f} ms  p99 {:.2f} ms\n", median(delays[2]), median(delays[3]));
  fmt::print("p99 above the loop's in the same round: {:.2f} ms ({:.2f} to {:.2f})\n", median(gaps),
             std::ranges::min(gaps), std::ranges::max(gaps));
}

void check_idle(const std::string& brokers) {
  const auto [kafka, topic] = load(brokers, {});
  fmt::print("\nIdle, on 8 partitions for 10 s: {:.2f}% of a core (target: under 1%)\n",
             measure_apart({"idle", brokers, topic}).figures.at(0) * 100);
}

void check_failover(const std::string& dir) {
  const auto [stalls, delays] = measure_failovers(dir, 9);
  fmt::print("\nFrom a new leader's election to the next record, in {} kills (target: under 2 s)\n", delays.size());
  fmt::print("median {:.2f} s, from {:.2f} to {:.2f} s; from the kill, median {:.2f} s\n", median(delays),
             std::ranges::min(delays), std::ranges::max(delays), median(stalls));
}

void check_memory(const std::string& brokers) {
  fmt::print("\nPeak memory with a blocked receiver and a budget of 64 MiB (target: 160 MiB)\n");
  for (const std::int32_t partitions : {8, 1000}) {
    for (const auto& work : {workload{partitions, 3'000'000, 100, "none"}, workload{partitions, 3'000'000, 100, "zstd"},
                             workload{partitions, 20'000, 100'000, "zstd"}}) {
      const auto [kafka, topic] = load(brokers, work);
      const auto result = measure_apart({"memory", brokers, topic});
      fmt::print("{:>5} partitions {:>7} bytes {:<5} peak {:>4.0f} MiB, of which held {:.0f} MiB\n", partitions,
                 work.size, work.compression, result.peak_mib, result.figures.at(0));
    }
  }
}

} // namespace

void run_scenario(const std::string& name, const std::string& brokers) {
  static const std::map<std::string, void (*)(const std::string&)> scenarios{
      {"speed", compare_speed},       {"busy", check_busy},
      {"latency", compare_latency},   {"idle", check_idle},
      {"memory", check_memory},       {"failover", check_failover},
      {"region", compare_region},     {"state", check_large_state},
      {"produce", compare_producing}, {"exactly-once", compare_exactly_once},
      {"metrics", check_metrics},     {"pool", compare_pools},
      {"remote", compare_remote},     {"priority", check_priorities},
      {"crowd", compare_crowds},      {"growth", check_growth}};
  if (name.starts_with("peers-")) {
    compare_peers(name, brokers);
    return;
  }
  if (!scenarios.contains(name))
    throw std::invalid_argument{
        fmt::format("'{}' is not one of {}", name, fmt::join(std::views::keys(scenarios), ", "))};
  scenarios.at(name)(brokers);
}

} // namespace weir::bench
