// SPDX-License-Identifier: Apache-2.0

#include "scaling.hpp"

#include "workload.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <future>

namespace weir::bench {

namespace {

/// Gives the joint rate: all records, divided by the time of the slowest process.
double crowd_rate(const std::vector<std::string>& measurement) {
  std::vector<std::future<run>> crowd(4);
  for (auto& next : crowd)
    next = std::async(std::launch::async, measure_apart, measurement);
  std::vector<double> rates(crowd.size());
  std::ranges::transform(crowd, rates.begin(), [](std::future<run>& next) { return next.get().figures.at(0); });
  return static_cast<double>(crowd.size()) * std::ranges::min(rates);
}

} // namespace

void compare_crowds(const std::string& brokers) {
  constexpr std::int64_t records = 3'000'000;
  const auto loaded = load(brokers, {.records = records});
  const auto crowd_of = [&](const std::string& reader) -> contestant {
    return {reader,
            [&, reader] { return crowd_rate({"speed", brokers, loaded.second, reader, std::to_string(records)}); }};
  };
  fmt::print("\nFour processes at once, each with {} records (target: 100%)\n", records);
  compare_rates({crowd_of("untuned"), crowd_of("library")}, 5);
}

void check_growth(const std::string& brokers) {
  fmt::print("\nTen times the records or partitions, medians of 5 rounds (target: at most ten times as much)\n");
  for (const auto& work : {workload{10, 1'000'000}, workload{10, 10'000'000}, workload{100, 1'000'000},
                           workload{1000, 1'000'000}, workload{1000, 10'000'000}}) {
    const auto [kafka, topic] = load(brokers, work);
    std::vector<double> times;
    std::vector<double> costs;
    std::vector<double> peaks;
    for (int round = 0; round < 5; ++round) {
      const auto result = measure_apart({"speed", brokers, topic, "library", std::to_string(work.records)});
      times.push_back(static_cast<double>(work.records) / result.figures.at(0));
      costs.push_back(result.cpu_seconds);
      peaks.push_back(result.peak_mib);
    }
    fmt::print("{:>5} partitions {:>9} records: {:.2f} s, {:.2f} s of CPU, {:.0f} MiB\n", work.partitions, work.records,
               median(times), median(costs), median(peaks));
  }
}

} // namespace weir::bench
