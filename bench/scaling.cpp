// SPDX-License-Identifier: Apache-2.0

#include "scaling.hpp"

#include "drain.hpp"

#include <spdlog/fmt/fmt.h>

namespace weir::bench {

namespace {

struct expense {
  double seconds = 0;
  double cpu_seconds = 0;
  double peak_mib = 0;
};

/// Prints the start of a row.
expense print_expense(const plan& wanted, const std::string& reader, const workload& work) {
  const auto topics = keep(wanted, work);
  std::vector<double> times;
  std::vector<double> costs;
  std::vector<double> peaks;
  for (int round = 0; round < wanted.rounds; ++round) {
    const auto result = drain_apart(wanted, topics, reader, "fast");
    times.push_back(result.figures.at(0));
    costs.push_back(result.cpu_seconds);
    peaks.push_back(result.peak_mib);
  }
  const expense result{median(times), median(costs), median(peaks)};
  fmt::print("{:>6} {:>10} {:>9} {:>6.2f} {:>6.2f} {:>5.0f}", work.topics, work.topics * work.partitions,
             topics.records, result.seconds, result.cpu_seconds, result.peak_mib);
  return result;
}

workload in_topics(std::int64_t records, std::int32_t topics) {
  auto work = small_records(records, 1);
  work.topics = topics;
  return work;
}

} // namespace

void check_growth(const plan& wanted) {
  const std::vector<std::pair<workload, workload>> steps{{small_records(1'600'000), small_records()},
                                                         {small_records(400'000, 100), small_records(4'000'000, 1000)},
                                                         {in_topics(200'000, 50), in_topics(2'000'000, 500)}};
  for (const auto& reader : wanted.choose({"weir"}, {"weir-rdkafka"})) {
    fmt::print("\nTen times the records, partitions and topics: {} from its start to its last record of 100 B, medians "
               "of {} round(s)\n",
               reader, wanted.rounds);
    fmt::print("{:>6} {:>10} {:>9} {:>6} {:>6} {:>5}\n", "topics", "partitions", "records", "s", "CPU s", "MiB");
    for (const auto& [smaller, larger] : steps) {
      const auto before = print_expense(wanted, reader, smaller);
      fmt::print("\n");
      const auto after = print_expense(wanted, reader, larger);
      fmt::print("  {:.1f} times the time, {:.1f} the CPU, {:.1f} the memory\n", after.seconds / before.seconds,
                 after.cpu_seconds / before.cpu_seconds, after.peak_mib / before.peak_mib);
    }
  }
}

} // namespace weir::bench
