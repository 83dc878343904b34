// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "support/fixture.hpp"
#include "support/process.hpp"

#include <weir/actors/region.hpp>

#include <random>

namespace weir::test {

using text_stream = timed_stream<std::string, std::string>;
using results_by_key = std::map<std::string, std::vector<std::string>>;

/// What a region does before its windows, each of which lists its records in the order in which they came.
enum class graph_kind : std::uint8_t {
  merge, ///< It merges the two inputs.
  rekey, ///< It then moves each record to the task of its merchant.
  join,  ///< It moves the records of each input in that way, and joins them.
};

/// Two inputs whose records are out of order and now and then late, and a `timed_rig` that says what they must give.
struct timed_fixture : fixture {
  /// The records of an input, of which Kafka has the first `sent`.
  struct input_log {
    std::string topic;
    std::vector<input> records{};
    std::size_t sent = 0;
  };

  explicit timed_fixture(graph_kind chosen, std::int32_t partitions, property_map producer = {});

  /// Makes up records, a tenth of a second apart. Each value begins with a merchant and a serial number.
  void add(std::int64_t count);
  /// Gives each partition a heartbeat that closes all windows.
  void add_heartbeats();
  /// Gives the records that Kafka lacks, and counts them as sent.
  [[nodiscard]] std::vector<input> take_unsent(input_log& from) const;
  void send(input_log& from) { kafka.produce(from.topic, take_unsent(from)); }
  /// Adds records, and sends all.
  void feed(std::int64_t count);
  /// Adds heartbeats, and sends all.
  void feed_heartbeats();

  /// Adds the stages before the windows.
  [[nodiscard]] text_stream add_inputs(const region& graph) const;
  void add_windows(const text_stream& records) const;
  [[nodiscard]] region make_graph(const region_options& given) const;
  expected<region_consumer> try_region() { return spawn_region(system, options, make_graph(settings)); }
  region_consumer spawn_timed() { return must(try_region()); }
  expected<void> run_to_end();

  /// The topic of the first rekey.
  [[nodiscard]] std::string rekey_topic() const;

  /// What a rig writes for all records that have been added.
  [[nodiscard]] results_by_key wanted() const;
  /// Waits until `output` has as many records as `results`, and compares them.
  void check_output(const results_by_key& results);
  void check_exact() { check_output(wanted()); }

  graph_kind kind;
  input_log left;
  input_log right;
  std::string output;
  scratch_dir files;
  region_options settings{.store = files.path() + "/store.db", .checkpoint_period = 50ms, .reset_backoff = 5ms};
  std::chrono::milliseconds max_delay = 2s;
  std::chrono::milliseconds window_size = 10s;
  std::uint32_t workers = 1;
  std::size_t padding = 0; ///< Bytes that each value gains on its way to Kafka. No result shows them.
  std::int64_t added = 0;
  std::mt19937 random{1}; // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed): runs must repeat.
};

/// A whole hour, in milliseconds, that is long enough ago for the tests' records, and too recent for retention.
std::int64_t hour_of_yesterday();

/// The status of one partition, or an empty one if the consumer does not have it.
partition_status status_of(const consumer_base& consumer, const topic_partition& source);

/// Whether the consumer has tasks, and the clock of each waits for this topic.
bool all_tasks_await(const consumer_base& consumer, const std::string& topic);

} // namespace weir::test
