// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "checks.hpp"

#include <functional>

#include <weir/protocol/record.hpp>
#include <weir/runtime/kafka/handles.hpp>

#include <librdkafka/rdkafka_mock.h>

namespace weir::test {

/// A record that a test writes to Kafka.
struct input {
  std::optional<std::string> value;
  std::optional<std::string> key = std::nullopt;
  std::int32_t partition = 0;
  std::int64_t timestamp = 0; ///< 0 stands for now.
  std::vector<header> headers = {};
};

std::string unique_name(const std::string& prefix);

/// The folder of a Kafka that CTest has started: the plain one, `-secure` or `-cluster`.
std::string kafka_dir(const std::string& kind = "");

/// The address that one of its files holds.
std::string address_in(const std::string& kind, const std::string& file = "bootstrap");

/// The tests' own way to Kafka, through librdkafka alone. A failure throws.
class broker {
public:
  /// Uses the plain fixture's Kafka, unless the producer's `properties` name brokers or ask for a mock cluster.
  explicit broker(property_map properties = {});

  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] rd_kafka_mock_cluster_t* mock() const { return rd_kafka_handle_mock_cluster(client_.get()); }

  /// Creates a topic, and returns its name once every partition has a leader.
  std::string create_topic(std::int32_t partitions, const std::string& name = unique_name("topic"), int replicas = 1,
                           const property_map& config = {});
  /// Creates a topic of one partition, with these topic settings.
  std::string create_topic_with(const property_map& config) { return create_topic(1, unique_name("topic"), 1, config); }
  void delete_topic(const std::string& topic);
  void grow_topic(const std::string& topic, std::int32_t partitions);
  /// Restricts a topic on the secure Kafka. Everybody may still see the topic.
  void allow_writing_only_to(const std::string& principal, const std::string& topic);
  void delete_records(const topic_partition& source, std::int64_t before);

  void produce(const std::string& topic, const std::vector<input>& records);

  /// Adds `count` records to each of the first `partitions`.
  void fill(const std::string& topic, std::int32_t partitions, std::int64_t count, const std::string& value = "value");

  /// Writes the records in one transaction, and waits for its marker.
  void transact(const std::string& topic, const std::vector<input>& records, bool commit);

  /// Writes the records in a transaction that stays open until the result is called, which commits it.
  [[nodiscard]] std::function<void()> begin_transaction(const std::string& topic, const std::vector<input>& records);

  /// Gives the group's commit for each partition, or -1 where it has none.
  [[nodiscard]] offsets committed(const std::string& group, const std::string& topic, std::int32_t partitions) const;
  [[nodiscard]] std::string commit_metadata(const std::string& group, const topic_partition& source) const;

  struct replica_state {
    std::int32_t leader = -1;
    int in_sync = 0;
  };

  /// Asks Kafka for the partition's replicas. If Kafka does not answer, the result has no leader.
  [[nodiscard]] replica_state replicas_of(const topic_partition& source) const;

  /// Commits as another program would.
  void commit(const std::string& group, const topic_partition& source, std::int64_t position,
              const std::string& metadata = {}) const;

  /// Removes a commit, as its expiry does.
  void delete_commit(const std::string& group, const topic_partition& source) const;

private:
  [[nodiscard]] detail::kafka::client_ptr connect(rd_kafka_type_t type, property_map properties) const;
  [[nodiscard]] detail::kafka::list_ptr read_commits(const std::string& group, const partition_list& sources) const;
  void await_leaders(const std::string& topic, std::int32_t partitions) const;

  std::string address_;
  property_map properties_;
  detail::kafka::client_ptr client_;
};

} // namespace weir::test
