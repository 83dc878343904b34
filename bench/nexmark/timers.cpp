// SPDX-License-Identifier: Apache-2.0
#include "scenarios.hpp"

#include "../stopwatch.hpp"
#include "result_reader.hpp"
#include "topics.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>

namespace weir::bench::nexmark {

namespace {

constexpr std::int64_t setting_time = 1'600'000'000'000;
constexpr std::int64_t due_time = setting_time + 60'000;

using timer_results = timed_output<std::int64_t, std::int64_t>;

void set_the_timer(const record<std::int64_t, std::int64_t>& next, std::int64_t& kept, timer_results& out) {
  if (next.key < 0)
    return;
  kept = next.value.value_or(0);
  out.set_timer(timestamp{std::chrono::milliseconds{due_time}});
}

void write_what_was_kept(const timer<std::int64_t>& due, std::int64_t& kept, timer_results& out) {
  out.emit(due.key, kept);
  out.forget_state();
}

/// Gives each status to `step`, until that returns true. Throws if the region ends, or after the plan's cap.
void watch_region(const region_consumer& running, const plan& wanted,
                  const std::function<bool(const consumer_status&)>& step) {
  const auto begun = std::chrono::steady_clock::now();
  for (auto status = running.status(); !step(status); status = running.status()) {
    if (status.state == consumer_state::ended)
      or_throw(running.wait());
    if (seconds_since(begun) > wanted.cap_seconds)
      throw std::runtime_error{"the timers have taken longer than --cap allows"};
  }
}

void fire_timers(const plan& wanted, std::int64_t count, bool is_on_disk) {
  const auto group = fresh_group() + "-timers";
  const auto input = group + "-keys";
  const auto output = group + "-results";
  filler kafka{wanted.brokers()};
  kafka.create_topics({input, output}, partition_count);
  digest expected;
  for (std::int64_t key = 0; key < count; ++key) {
    produce_by_key(kafka, key, encoded(key * 3), setting_time);
    expected.add(encoded(key), encoded(key * 3));
  }
  kafka.finish();

  const scratch_store store;
  bench_node node;
  const region graph{{.store = store.path,
                      .state_directory = is_on_disk ? rocksdb_in(store.folder.file("state")) : local_directory{}}};
  graph.stream_of<std::int64_t, std::int64_t>(input)
      .per_key<std::int64_t>({"timers"}, set_the_timer, write_what_was_kept)
      .to_topic(output);
  const auto running = or_throw(spawn_region(
      node.system, {.brokers = wanted.brokers(), .group_id = group, .start_position = start_position::beginning},
      graph));
  result_reader results{wanted.brokers(), output, false};
  watch_region(running, wanted, [&](const consumer_status& status) {
    if (results.read_some())
      throw std::runtime_error{"a timer has fired before its time"};
    return std::cmp_equal(status.gauges.timers, count);
  });

  const auto before = running.status();
  for (const auto key : closing_keys())
    produce_by_key(kafka, key, encoded(key), due_time);
  kafka.finish();
  const auto begun = std::chrono::steady_clock::now();
  double seconds = 0;
  std::uint64_t drain_micros = 0;
  watch_region(running, wanted, [&](const consumer_status& status) {
    if (status.counters.checkpoints > before.counters.checkpoints)
      drain_micros = std::max(drain_micros, status.gauges.last_drain_micros);
    if (results.read_some())
      seconds = seconds_since(begun);
    return results.seen().count >= count && status.gauges.timers == 0;
  });
  const auto after = running.status();
  or_throw(running.stop());
  results.read_rest();
  if (results.seen() != expected)
    throw std::runtime_error{fmt::format("the {} results of {} timers are not right", results.seen().count, count)};
  fmt::print("{:<8} {:>7.1f} {:>11} {:>13.0f} {:>12.0f} {:>6} {:>6}\n", is_on_disk ? "rocksdb" : "memory", seconds,
             after.counters.checkpoints - before.counters.checkpoints, static_cast<double>(drain_micros) / 1000,
             static_cast<double>(after.gauges.longest_drain_micros) / 1000, after.counters.failed_checkpoints,
             after.counters.resets);
  kafka.delete_topics_with(group);
}

} // namespace

void check_timers(const plan& wanted) {
  const std::int64_t count = std::max(1LL, std::llround(1e6 * wanted.scale));
  fmt::print("\n{} timers fall due at once. The longest drains are in ms, while they fire and in the whole run.\n",
             count);
  fmt::print("{:<8} {:>7} {:>11} {:>13} {:>12} {:>6} {:>6}\n", "backend", "seconds", "checkpoints", "drain, firing",
             "drain, whole", "failed", "resets");
  for (const bool is_on_disk : {false, true})
    if (wanted.is_on_disk.value_or(is_on_disk) == is_on_disk)
      fire_timers(wanted, count, is_on_disk);
}

} // namespace weir::bench::nexmark
