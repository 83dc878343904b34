// SPDX-License-Identifier: Apache-2.0

#include "priorities.hpp"

#include "stopwatch.hpp"

#include <spdlog/fmt/fmt.h>

#include <atomic>

namespace weir::bench {
namespace {

using bench_record = record<std::string, std::string>;
using steady = std::chrono::steady_clock;

void spin(std::chrono::nanoseconds work) {
  for (const auto end = steady::now() + work; steady::now() < end;) {
  }
}

void await_true(const std::function<bool()>& condition) {
  for (const auto begun = steady::now(); !condition(); std::this_thread::sleep_for(std::chrono::milliseconds{10}))
    if (seconds_since(begun) > 120)
      throw std::runtime_error{"the records did not come"};
}

consumer_options reading_all(const std::string& brokers, const topic_weights& weights, bool by_priority) {
  auto options = options_for(brokers, {});
  options.topics.clear();
  for (const auto& [topic, weight] : weights)
    if (by_priority)
      options.priorities[topic] = weight;
    else
      options.topics.push_back(topic);
  return options;
}

/// Counts the second and third million of the records, while every topic has a backlog.
void print_shares(const std::string& brokers, const topic_weights& weights, std::chrono::nanoseconds work) {
  std::map<std::string, std::int64_t> counts;
  std::atomic<std::int64_t> total = 0;
  bench_node node;
  const auto reader =
      or_throw(spawn_consumer<std::string, std::string>(node.system, reading_all(brokers, weights, true)));
  reader.for_each([&](const bench_record& next) {
    if (const auto seen = ++total; seen > 1'000'000 && seen <= 3'000'000)
      ++counts[next.topic];
    if (work.count() > 0)
      spin(work);
  });
  await_true([&] { return total > 3'000'000; });
  or_throw(reader.stop());
  fmt::print("{:>5} ns a record:", work.count());
  for (const auto& [topic, weight] : weights)
    fmt::print("  {:.1f}% for a weight of {}", static_cast<double>(counts[topic]) / 20'000, weight);
  fmt::print("\n");
}

double rate_of(const std::string& brokers, const topic_weights& weights, bool by_priority, std::int64_t total) {
  bench_node node;
  const auto reader =
      or_throw(spawn_consumer<std::string, std::string>(node.system, reading_all(brokers, weights, by_priority)));
  reader.for_each([](const bench_record& /*next*/) {});
  return acknowledged_rate(reader, total);
}

/// The receiver needs 20 s for the backlog. The urgent records come in the first 10.
void print_urgent_delay(const std::string& brokers, const std::string& backlog, bool by_priority) {
  constexpr std::size_t count = 500;
  const auto [kafka, name] = load(brokers, {.partitions = 1});
  const auto urgent = name;
  std::vector<double> delays;
  std::atomic<std::size_t> arrived = 0;
  std::atomic<bool> is_busy = false;
  const auto begun = steady::now();
  bench_node node;
  const auto writer = or_throw(
      spawn_producer(node.system, {.brokers = brokers, .topic = urgent, .linger = std::chrono::milliseconds{0}}));
  const auto reader = or_throw(spawn_consumer<std::string, std::string>(
      node.system, reading_all(brokers, {{backlog, 1}, {urgent, 10}}, by_priority)));
  reader.for_each([&](const bench_record& next) {
    is_busy = true;
    if (next.topic == urgent) {
      delays.push_back(1000 * (seconds_since(begun) - std::stod(next.value.value_or(""))));
      ++arrived;
    }
    spin(std::chrono::microseconds{20});
  });
  await_true([&] { return is_busy.load(); });
  for (std::size_t i = 0; i < count; ++i, std::this_thread::sleep_for(std::chrono::milliseconds{20}))
    writer.submit(record_set{}.add(outgoing<std::string, std::string>{{}, std::to_string(seconds_since(begun))}));
  await_true([&] { return arrived == count; });
  or_throw(reader.stop());
  std::ranges::sort(delays);
  fmt::print("{:<14} p50 {:>6.0f} ms  p99 {:>6.0f} ms\n", by_priority ? "priorities" : "subscription",
             delays[count / 2], delays[count * 99 / 100]);
}

} // namespace

void check_priorities(const std::string& brokers) {
  constexpr std::int64_t each = 4'000'000;
  const auto one = load(brokers, {.partitions = 1, .records = each});
  const auto four = load(brokers, {.partitions = 4, .records = each});
  const auto many = load(brokers, {.partitions = 16, .records = each});
  const topic_weights weights{{one.second, 60}, {four.second, 30}, {many.second, 10}};
  fmt::print("\nShares of topics with 1, 4 and 16 partitions, weighted 60, 30 and 10\n");
  for (const auto work : {0, 2000})
    print_shares(brokers, weights, std::chrono::nanoseconds{work});
  fmt::print("\nReading all three to their ends\n");
  compare_rates({{"subscription", [&] { return rate_of(brokers, weights, false, 3 * each); }},
                 {"priorities", [&] { return rate_of(brokers, weights, true, 3 * each); }}},
                5);
  const auto backlog = load(brokers, {.records = 1'000'000});
  fmt::print("\nAn urgent record behind 1 million others, at 20 microseconds each\n");
  for (const bool by_priority : {false, true})
    print_urgent_delay(brokers, backlog.second, by_priority);
}

} // namespace weir::bench
