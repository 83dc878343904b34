// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>
#include <weir/protocol/error.hpp>

#include <string_view>

namespace weir::detail {

/// Scratch topics for demos and benchmarks. They are deleted with the sandbox. Every call blocks.
class sandbox {
public:
  /// Uses the Kafka at `brokers` or, if that is empty, starts librdkafka's mock cluster on loopback, where a partition
  /// keeps its last 5 MiB. `properties` are the producer's.
  static expected<std::unique_ptr<sandbox>> open(const std::string& brokers, property_map properties = {},
                                                 std::shared_ptr<spdlog::logger> logger = {});
  virtual ~sandbox() = default;

  [[nodiscard]] virtual std::string brokers() const = 0;

  /// Returns the topic's name: `prefix` and a random suffix.
  expected<std::string> create_topic(const std::string& prefix, std::int32_t partitions);

  virtual expected<void> add_topic(const std::string& name, std::int32_t partitions) = 0;

  /// Queues a record. A failure shows in `flush`.
  virtual void produce(const topic_partition& target, std::string_view key, std::string_view value) = 0;

  /// Waits until Kafka has confirmed every record.
  virtual expected<void> flush() = 0;
};

} // namespace weir::detail
