// SPDX-License-Identifier: Apache-2.0
#include "measure.hpp"

#include "ceiling.hpp"
#include "drain.hpp"
#include "plain_loop.hpp"
#include "pool_delays.hpp"
#include "pools.hpp"
#include "wide_pools.hpp"
#include "workload.hpp"

#include <weir/runtime/kafka/sandbox.hpp>
#include <weir/weir.hpp>

#include <filesystem>
#include <fstream>
#include <latch>
#include <random>
#include <thread>

namespace weir::bench {

namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;
using records = batch<std::string, std::string>;
using seconds = std::chrono::duration<double>;

/// Runs a consumer on CAF's default scheduler until `supervise` returns, and then stops it.
template <caf::spawn_options Placement = caf::no_spawn_options>
void run_library(const consumer_options& options, const std::function<void(const records&)>& handle,
                 const std::function<void(const consumer_base&)>& supervise) {
  caf::actor_system_config config;
  register_types(config);
  caf::actor_system system{config};
  const auto consumer = or_throw(spawn_consumer<std::string, std::string>(system, options));
  consumer.deliver_to(
      system.spawn<Placement>([&]() -> caf::behavior { return {[&](const records& next) { handle(next); }}; }));
  supervise(consumer);
  or_throw(consumer.stop());
}

/// Gives each value to `handle`, from the plain loop or from Weir, until it returns false.
template <class Handle>
void read_with(const std::string& reader, const consumer_options& options, Handle handle) {
  if (reader == "loop") {
    run_plain_loop(options,
                   [&](std::int32_t, std::int64_t, std::string_view, std::string_view value) { return handle(value); });
    return;
  }
  std::latch done{1};
  run_library(
      options,
      [&](const records& next) {
        for (const auto& record : next)
          if (record.value && !handle(*record.value))
            done.count_down();
      },
      [&](const consumer_base&) { done.wait(); });
}

std::vector<double> measure_speed(const consumer_options& options, const std::string& reader, std::int64_t total) {
  std::int64_t count = 0;
  clock::time_point first;
  clock::time_point last;
  read_with(reader, options, [&](std::string_view) {
    if (++count == 1)
      first = clock::now();
    if (count == total)
      last = clock::now();
    return count != total;
  });
  return {static_cast<double>(total) / seconds{last - first}.count()};
}

std::vector<double> measure_busy(const consumer_options& options, std::chrono::microseconds per_record,
                                 std::size_t total) {
  std::size_t count = 0;
  clock::time_point first;
  clock::duration busy{};
  double share = 0;
  std::latch done{1};
  run_library<caf::detached>(
      options,
      [&](const records& next) {
        if (count >= total)
          return;
        const auto begun = clock::now();
        first = count == 0 ? begun : first;
        std::this_thread::sleep_for(per_record * next.raw_size());
        const auto ended = clock::now();
        busy += ended - begun;
        share = seconds{busy} / (ended - first);
        if (count += next.raw_size(); count >= total)
          done.count_down();
      },
      [&](const consumer_base&) { done.wait(); });
  return {share};
}

std::vector<double> measure_latency(const std::string& brokers) {
  constexpr std::size_t warm_up = 2000;
  constexpr std::size_t total = warm_up + 5000;
  const auto kafka = or_throw(detail::sandbox::open(brokers, {{"linger.ms", "0"}}));
  const auto topic = or_throw(kafka->create_topic("latency", 8));
  const std::jthread producer{[&] {
    const auto begun = clock::now();
    for (std::size_t i = 0; i < total; ++i) {
      std::this_thread::sleep_until(begun + i * 1ms);
      auto value = std::to_string(clock::now().time_since_epoch().count());
      value.resize(100, ' ');
      kafka->produce({topic, static_cast<std::int32_t>(i % 8)}, "12345678", value);
    }
  }};
  const auto percentiles = [&](const std::string& reader) {
    std::vector<double> delays;
    read_with(reader, options_for(brokers, topic), [&](std::string_view value) {
      const clock::duration sent{std::stoll(std::string{value})};
      delays.push_back(seconds{clock::now().time_since_epoch() - sent}.count() * 1000);
      return delays.size() != total;
    });
    delays.erase(delays.begin(), delays.begin() + warm_up);
    std::ranges::sort(delays);
    return std::pair{delays[delays.size() / 2], delays[delays.size() * 99 / 100]};
  };
  // Both read the same records at once, because the broker's own stalls make up most of the p99.
  auto running = std::async(std::launch::async, percentiles, "loop");
  const auto library = percentiles("library");
  const auto loop = running.get();
  or_throw(kafka->flush());
  return {loop.first, loop.second, library.first, library.second};
}

/// The CPU time of every thread but those of CAF's scheduler, which belong to the application.
/// CAF 0.17 names those "multiplexer".
seconds own_cpu_time() {
  std::chrono::nanoseconds total{};
  for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
    std::string name;
    std::int64_t used = 0;
    std::ifstream{task.path() / "comm"} >> name;
    std::ifstream{task.path() / "schedstat"} >> used;
    total += std::chrono::nanoseconds{name == "caf.worker" || name == "caf.multiplexer" ? 0 : used};
  }
  return total;
}

std::vector<double> measure_idle(const std::string& brokers, const std::string& topic) {
  constexpr seconds span{10};
  seconds used{};
  run_library(
      options_for(brokers, topic), [](const records&) {},
      [&](const consumer_base&) {
        std::this_thread::sleep_for(2s);
        const auto before = own_cpu_time();
        std::this_thread::sleep_for(span);
        used = own_cpu_time() - before;
      });
  return {used / span};
}

} // namespace

std::string fresh_group() {
  return "bench-" + std::to_string(std::random_device{}());
}

std::vector<double> measure(std::span<const std::string> words) {
  const auto is = [words](std::string_view kind, std::size_t size) { return words.size() == size && words[0] == kind; };
  if (is("speed", 5))
    return measure_speed(options_for(words[1], words[2]), words[3], std::stoll(words[4]));
  if (is("busy", 5))
    return measure_busy(options_for(words[1], words[2]), std::chrono::microseconds{std::stoll(words[3])},
                        std::stoull(words[4]));
  if (is("latency", 2))
    return measure_latency(words[1]);
  if (is("idle", 3))
    return measure_idle(words[1], words[2]);
  if (is("drain", 6))
    return measure_drain(options_for(words[1], words[2]), words[3], words[4], std::stoll(words[5]));
  if (is("batch", 5))
    return {static_cast<double>(find_largest_batch(words[1], words[2], std::stoi(words[3]), std::stoll(words[4])))};
  if (is("worker", 3))
    return serve_pool(words[1], std::chrono::microseconds{std::stoll(words[2])}), std::vector<double>{};
  if (is("wide-pool", 4))
    return measure_wide_pool(words[1], words[2], std::stoll(words[3]));
  if (is("wide-node", 3))
    return measure_wide_node(words[1], std::stoll(words[2]));
  if (is("waits", 5))
    return measure_waits(words[1], words[2], std::stoll(words[3]), words[4] != "none");
  throw std::invalid_argument{"no such measurement"};
}

} // namespace weir::bench
