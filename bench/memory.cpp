// SPDX-License-Identifier: Apache-2.0
#include "memory.hpp"

#include "drain.hpp"

#include <spdlog/fmt/fmt.h>

namespace weir::bench {

void check_memory(const plan& wanted) {
  constexpr double mib = 1U << 20U;
  const auto zstd = [](std::int32_t partitions, std::int64_t records, content values) {
    return workload{
        .partitions = partitions, .records = records, .size = 100'000, .compression = "zstd", .values = values};
  };
  const auto huge_records = [](const char* compression) {
    return workload{.partitions = 1, .records = 3, .size = 90'000'000, .compression = compression};
  };
  auto one_batch = zstd(1, 900, content::letter);
  one_batch.is_one_batch = true;
  const std::vector<std::pair<std::string, workload>> cases{
      {"100 B, 8 partitions", small_records()},
      {"1 KiB, zstd, 1,000 partitions", zstd_in_many_partitions()},
      {"Random, then one letter, zstd", zstd(8, 22'000, content::random_then_letter)},
      {"Empty records, zstd", zstd(8, 8'000'000, content::nothing)},
      {"One batch, zstd", one_batch},
      {"Records of 90 MB, zstd", huge_records("zstd")},
      {"Records of 90 MB", huge_records("none")}};
  const auto readers = wanted.choose({"weir"}, {"weir-rdkafka"});
  fmt::print("\nPeak memory in MiB by receiver, in one reading of the whole topic, with a budget of {:.0f} MiB\n",
             static_cast<double>(consumer_options{}.memory_budget) / mib);
  fmt::print("{:<30} {:>9} {:>13}  {:<12} {:>6} {:>6} {:>7}\n", "topic", "records", "largest batch", "reader", "fast",
             "slow", "stalled");
  for (const auto& [title, work] : cases) {
    const auto topic = keep(wanted, work);
    const auto largest = measure_apart({"batch", wanted.brokers(), topic.names, std::to_string(work.partitions),
                                        std::to_string(topic.records / work.partitions)})
                             .figures.at(0);
    for (const auto& reader : readers) {
      const auto peak = [&](const char* receiver) { return drain_apart(wanted, topic, reader, receiver).peak_mib; };
      fmt::print("{:<30} {:>9} {:>13.1f}  {:<12} {:>6.0f} {:>6.0f} {:>7.0f}\n", title, topic.records, largest / mib,
                 reader, peak("fast"), peak("slow"), peak("stalled"));
    }
  }
}

} // namespace weir::bench
