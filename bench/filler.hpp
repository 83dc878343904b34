// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/handles.hpp>

namespace weir::bench {

/// The limit on a batch in the topics that a filler creates.
inline constexpr const char* max_batch_bytes = "1000000000";

/// Creates and fills topics that outlive it. Each call throws if it fails.
class filler {
public:
  /// `properties` are the producer's.
  explicit filler(const std::string& brokers, property_map properties = {});
  filler(const filler&) = delete;
  filler& operator=(const filler&) = delete;

  /// `produce` takes a topic by its place among all that were created.
  void create_topics(const std::vector<std::string>& names, std::int32_t partitions);

  /// Deletes each topic of the cluster that has `part` in its name.
  void delete_topics_with(std::string_view part);

  /// Queues a record. A `time` of 0 stands for the present.
  void produce(std::size_t topic, std::int32_t partition, std::string_view key, std::string_view value,
               std::int64_t time = 0);

  /// Waits until Kafka has confirmed every record.
  void finish();

private:
  std::int64_t unconfirmed_ = 0;
  detail::kafka::client_ptr client_;
  std::vector<detail::kafka::topic_ptr> topics_;
};

} // namespace weir::bench
