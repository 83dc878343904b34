// SPDX-License-Identifier: Apache-2.0
#include "pool_delays.hpp"

#include "stopwatch.hpp"

#include <spdlog/fmt/fmt.h>
#include <spdlog/logger.h>

#include <random>

namespace weir::bench {

namespace {

constexpr std::int32_t waiting_partitions = 8;

/// Chooses 1% of the records, without a pattern that would make the commit's metadata smaller.
bool is_waiting(std::int32_t partition, std::int64_t offset) {
  return std::hash<std::string>{}(std::to_string(offset * waiting_partitions + partition)) % 100 == 0;
}

void poll_until(const std::function<bool()>& condition) {
  const auto begun = std::chrono::steady_clock::now();
  for (; !condition(); std::this_thread::sleep_for(std::chrono::milliseconds{50}))
    if (seconds_since(begun) > 600)
      throw std::runtime_error{"the records did not come"};
}

} // namespace

void check_urgent_start(const std::string& brokers) {
  using namespace std::chrono_literals;
  constexpr std::size_t count = 1000;
  constexpr std::int64_t backlog = 26'000; // Over 20,000 are left when the last urgent record starts.
  const auto bulk = load(brokers, {.records = backlog});
  const auto urgent = load(brokers, {.partitions = 1});
  std::vector<double> delays(count);
  std::atomic<std::size_t> started = 0;
  std::atomic<std::int64_t> others = 0;
  const auto begun = std::chrono::steady_clock::now();
  const auto handle = [&](const record<std::string, std::string>& next) {
    if (next.topic == urgent.second) {
      delays.at(std::stoul(next.key.value_or(""))) = 1000 * (seconds_since(begun) - std::stod(next.value.value_or("")));
      ++started;
    } else {
      ++others;
    }
    std::this_thread::sleep_for(50ms);
  };
  bench_node node;
  const auto writer =
      or_throw(spawn_producer(node.system, {.brokers = brokers, .topic = urgent.second, .linger = 0ms}));
  auto options = options_for(brokers, {});
  options.topics.clear();
  options.priorities = {{bulk.second, 1}, {urgent.second, 2}};
  options.priority_mode = priority_mode::strict;
  const auto workers = or_throw(spawn_pool<std::string, std::string>(node.system, {.workers = 8}, handle));
  const auto reader = or_throw(spawn_consumer<std::string, std::string>(node.system, options));
  workers.read(reader);
  poll_until([&] { return others > 200; }); // The pool has taken all of the backlog that it wants.
  std::mt19937 random{count};               // NOLINT(bugprone-random-generator-seed): each run has the same gaps.
  for (std::size_t i = 0; i < count; ++i) {
    writer.submit(
        record_set{}.add(outgoing<std::string, std::string>{std::to_string(i), std::to_string(seconds_since(begun))}));
    std::this_thread::sleep_for(std::uniform_int_distribution{0, 60'000}(random) * 1us);
  }
  poll_until([&] { return started >= count; });
  const auto left = backlog - others;
  or_throw(reader.stop());
  std::ranges::sort(delays);
  fmt::print("\nFrom an urgent record's production to its start, with 8 workers at 50 ms and {} or more waiting\n",
             left);
  fmt::print("p50 {:.0f} ms  p99 {:.0f} ms  longest {:.0f} ms, of {}\n", delays[count / 2], delays[count * 99 / 100],
             delays.back(), count);
}

std::vector<double> measure_waits(const std::string& brokers, const std::string& topic, std::int64_t records,
                                  bool has_waits) {
  using namespace std::chrono_literals;
  auto others = records;
  for (std::int64_t number = 0; has_waits && number < records; ++number)
    others -= is_waiting(static_cast<std::int32_t>(number % waiting_partitions), number / waiting_partitions) ? 1 : 0;
  std::once_flag has_begun;
  std::chrono::steady_clock::time_point begun;
  std::atomic<std::int64_t> done = 0;
  std::atomic<std::int64_t> returned = 0;
  std::atomic<double> seconds = 0;
  const auto handle = [&](const record<std::string, std::string>& next, const attempt& current) {
    std::call_once(has_begun, [&] { begun = std::chrono::steady_clock::now(); });
    std::this_thread::sleep_for(10ms);
    if (current.number > 1)
      ++returned;
    else if (has_waits && is_waiting(next.partition, next.offset.value))
      return verdict::retry_after(1min, "it is throttled");
    else if (++done == others)
      seconds = seconds_since(begun);
    return verdict::done();
  };
  bench_node node;
  const auto workers = or_throw(spawn_pool<std::string, std::string>(
      node.system, {.workers = 100, .logger = std::make_shared<spdlog::logger>("silent")}, handle));
  const auto consumer = or_throw(spawn_consumer<std::string, std::string>(node.system, options_for(brokers, topic)));
  workers.read(consumer);
  std::uint64_t max_bytes = 0;
  std::uint64_t max_waiting = 0;
  poll_until([&] {
    const auto status = consumer.status();
    std::uint64_t bytes = 0;
    for (const auto& partition : status.partitions)
      bytes += partition.bytes;
    max_bytes = std::max(max_bytes, bytes);
    max_waiting = std::max(max_waiting, status.gauges.waiting_records);
    return seconds > 0;
  });
  or_throw(consumer.stop());
  return {static_cast<double>(others) / seconds, static_cast<double>(max_bytes), static_cast<double>(max_waiting),
          static_cast<double>(returned)};
}

void compare_waits(const plan& wanted) {
  constexpr double mib = 1 << 20U;
  const auto records = static_cast<std::int64_t>(800'000 * wanted.scale);
  const auto loaded =
      load(wanted.brokers(), {.partitions = waiting_partitions, .records = records, .size = 500, .keys = records});
  fmt::print("\n{} records of 500 B with distinct keys in 8 partitions, 100 workers at 10 ms, a budget of {:.0f} MiB\n",
             records, static_cast<double>(consumer_options{}.memory_budget) / mib);
  double base = 0;
  for (const std::string share : {"none", "1%"}) {
    const auto result = measure_apart({"waits", wanted.brokers(), loaded.second, std::to_string(records), share});
    const auto& figures = result.figures;
    base = base == 0 ? figures.at(0) : base;
    fmt::print("{:>4} wait a minute: {:.0f} others/s, {:.1f}%; at most {:.1f} MiB held, {:.0f} MiB resident and {:.0f} "
               "waiting; {:.0f} came again\n",
               share, figures.at(0), 100 * figures.at(0) / base, figures.at(1) / mib, result.peak_mib, figures.at(2),
               figures.at(3));
  }
}

} // namespace weir::bench
