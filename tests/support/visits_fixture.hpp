// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "command_fixture.hpp"
#include "fixture.hpp"

#include <weir/actors/checkpoints.hpp>
#include <weir/actors/region.hpp>

namespace weir::test {

/// A region with time, whose two tasks each have a partition of the table `names` and of the stream `visits`.
struct visits_fixture : fixture {
  static constexpr std::int64_t start = 1'700'000'040'000; // A whole minute.

  visits_fixture() {
    options.topics.clear();
    options.dead_letter_topic = kafka.create_topic(1);
  }

  /// Adds a record that is so many seconds past `start`.
  void add(const std::string& to, const std::string& key, std::optional<std::string> value, std::int64_t seconds,
           std::int32_t partition = 0) {
    kafka.produce(to, {{std::move(value), key, partition, start + seconds * 1000}});
  }

  /// It joins the visits with the names and with each other, and counts them by the minute, perhaps behind a rekey.
  [[nodiscard]] expected<region_consumer> try_region(caf::actor_system& host) {
    const region graph{settings};
    const auto pair = [](const std::string& left, const std::string& right) { return left + right; };
    const auto table = graph.table_of<std::string, std::string>(names);
    const auto stream = graph.stream_of<std::string, std::string>(visits);
    std::ignore = stream.join({"named"}, table, pair);
    std::ignore = stream.join({"pairs"}, stream.filter([](const text_record& next) { return next.value == "right"; }),
                              within(1h, 1h), pair);
    (has_rekey ? stream.rekey("again", [](const text_record& next) { return next.key; }) : stream)
        .per_window<std::int64_t>({"counts"}, tumbling(window),
                                  [](const text_record& /*next*/, std::int64_t& count) { ++count; });
    return spawn_region(host, options, graph);
  }

  expected<void> run_to_end() {
    options.until_end = true;
    return try_region(system).and_then([](const region_consumer& running) { return running.wait(); });
  }

  [[nodiscard]] checkpoints store() const { return must(checkpoints::open(settings.store, settings.name)); }

  [[nodiscard]] checkpoint_info last(const topic_partition& source) const {
    checkpoint_info found;
    for (const auto& next : must(store().list()))
      found = next.source == source ? next : found;
    return found;
  }

  /// The sum of the counts in the open windows of the last checkpoints.
  [[nodiscard]] std::int64_t counted() const {
    std::set<topic_partition> sources;
    for (const auto& next : must(store().list()))
      sources.insert(next.source);
    std::int64_t sum = 0;
    for (const auto& source : sources)
      for (const auto& next : must(store().read(source)))
        sum += next.stage == "counts" ? must(from_bytes<std::int64_t>(next.bytes)) : 0;
    return sum;
  }

  [[nodiscard]] process_result tool(const std::string& action, const words& more = {}) const {
    return run(concat({"weir", "checkpoints", action, "--store", settings.store.text}, more));
  }

  scratch_dir files;
  std::string names = kafka.create_topic(2, unique_name("names"), 1, {{"retention.ms", "-1"}});
  std::string visits = kafka.create_topic(2, unique_name("visits"), 1, {{"retention.ms", "-1"}});
  region_options settings{.store = files.path() + "/store.db",
                          .checkpoint_period = 50ms,
                          .kept_checkpoints = 100,
                          .when_quiet = go_on_after(0ms),
                          .trust_partitioner = true};
  std::chrono::milliseconds window = 1min;
  bool has_rekey = false;
};

} // namespace weir::test
