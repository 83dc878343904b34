// SPDX-License-Identifier: Apache-2.0
#include "producing.hpp"

#include "plain_loop.hpp"
#include "stopwatch.hpp"

#include <spdlog/fmt/fmt.h>

namespace weir::bench {

namespace {

constexpr std::int64_t produced_records = 10'000'000;

/// A set of 0 stands for the plain loop. Either way, the same reader then reads the topic, and adds its rate to `read`.
double produce_and_read(const std::string& brokers, std::int64_t set_size, std::vector<double>& read) {
  const auto [kafka, topic] = load(brokers, {});
  outgoing<std::string, std::string> next{std::string(8, '0'), std::string(200, 'x')};
  const auto key_of = [&key = next.key.emplace(8, '0')](std::int64_t number) -> const std::string& {
    fmt::format_to(key.data(), "{:08}", number % 10'000);
    return key;
  };
  const auto begun = std::chrono::steady_clock::now();
  if (set_size == 0) {
    run_plain_producer(brokers, topic, produced_records, key_of, next.value.value_or(""));
  } else {
    bench_node node;
    const auto target = or_throw(spawn_producer(node.system, {.brokers = brokers, .topic = topic}));
    for (std::int64_t number = 0; number < produced_records;) {
      record_set records;
      for (const auto end = number + set_size; number < end; ++number) {
        key_of(number);
        records.add(next);
      }
      target.submit(std::move(records));
    }
    or_throw(target.flush());
  }
  const auto rate = produced_records / seconds_since(begun);
  read.push_back(
      measure_apart({"speed", brokers, topic, set_size == 0 ? "loop" : "library", std::to_string(produced_records)})
          .figures.at(0));
  return rate;
}

} // namespace

void compare_producing(const std::string& brokers) {
  std::array<std::vector<double>, 2> read;
  fmt::print("\nProducing {} records of 200 bytes to 8 partitions\n", produced_records);
  compare_rates({{"loop", [&] { return produce_and_read(brokers, 0, read[0]); }},
                 {"sets of 50", [&] { return produce_and_read(brokers, 50, read[1]); }}},
                5);
  fmt::print("sets of 1: {:.0f} records/s, in one run\n", produce_and_read(brokers, 1, read[1]));
  fmt::print("Reading them back: the loop {:.0f} records/s, the library {:.0f}\n", median(read[0]), median(read[1]));
}

} // namespace weir::bench
