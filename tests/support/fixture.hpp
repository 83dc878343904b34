// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "broker.hpp"
#include "sink.hpp"
#include "wait.hpp"

#include <weir/actors/consumer.hpp>

namespace weir::test {

using text_consumer = consumer<std::string, std::string>;

/// Collects the lines of a logger.
class log_capture {
public:
  log_capture();

  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool has(std::string_view part) const { return text().find(part) != std::string::npos; }

  /// Runs on the thread that logs, and may block it. Set it before the logger is used.
  void on_line(std::function<void(std::string_view)> hook) const;

  [[nodiscard]] const std::shared_ptr<spdlog::logger>& logger() const { return logger_; }

private:
  class line_sink;
  std::shared_ptr<line_sink> sink_;
  std::shared_ptr<spdlog::logger> logger_;
};

/// A listener that notes its events.
class listener {
public:
  /// With no `supplied` offsets, its handler returns nothing.
  explicit listener(caf::actor_system& system, const offset_map& supplied = {});
  listener(const listener&) = delete;
  listener& operator=(const listener&) = delete;
  ~listener();

  [[nodiscard]] const caf::actor& handle() const { return handle_; }

  /// Gives the events so far, such as `assigned 0 1, revoked 0 1`.
  [[nodiscard]] std::string events() const;

private:
  void note(const assignment_event& event);

  mutable std::mutex mutex_;
  std::string events_;
  caf::actor handle_;
};

/// An actor system, Kafka, and options that read a new group's topic from its beginning.
struct fixture {
  explicit fixture(property_map producer = {});
  fixture(const fixture&) = delete;
  fixture& operator=(const fixture&) = delete;
  ~fixture();

  /// Creates the topic that `options` reads, with `count` records in each partition.
  void make_topic(std::int32_t partitions, std::int64_t count = 0, const std::string& value = "value");

  /// Makes every batch full, however the producer and the fetches happened to cut the records.
  void use_batches_of(std::int64_t size) {
    options.batch_size = size;
    options.batch_wait = 1h;
  }

  /// Makes the consumer wait for commands, with no topics of its own.
  void use_control_input() {
    options.control_input = true;
    options.topics.clear();
    options.partitions.clear();
    options.start_position = start_position::committed;
  }

  [[nodiscard]] expected<text_consumer> try_spawn();
  [[nodiscard]] text_consumer spawn(const sink& receiver);

  /// Runs an example on the topic and in the group, with a session that ends soon after a kill.
  [[nodiscard]] std::vector<std::string> example_words(const std::string& name, std::vector<std::string> more) const;

  /// Reads to the end, and returns what the first partitions delivered.
  std::vector<offsets> read_to_end();

  /// All that a reader with read_committed sees of a topic, by partition and offset.
  std::vector<text_record> read_topic(const std::string& name);
  [[nodiscard]] offsets committed() const { return kafka.committed(options.group_id, topic, partition_count); }

  broker kafka;
  log_capture log;
  consumer_options options;
  std::string topic;
  std::int32_t partition_count = 0;
  caf::actor_system_config config;
  caf::actor_system system;
};

/// A fixture that uses librdkafka's mock cluster in place of a real broker.
struct mock_fixture : fixture {
  mock_fixture();
};

/// The partitions that a consumer has started.
std::vector<partition_status> open_partitions(const consumer_base& consumer);

/// Whether each partition that the consumer has is done up to its entry of `ends`, and no further.
bool is_done_at(const consumer_base& consumer, const offsets& ends);
bool all_in_state(const consumer_base& consumer, partition_state state);
std::uint64_t bytes_held(const consumer_base& consumer);

} // namespace weir::test
