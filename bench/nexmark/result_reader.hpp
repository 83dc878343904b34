// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "digest.hpp"

#include <weir/runtime/kafka/handles.hpp>

#include <unordered_map>

namespace weir::bench::nexmark {

/// Reads the committed records of an output topic, with librdkafka alone.
class result_reader {
public:
  /// If the topic `has_updates`, a record replaces the earlier one of its key, and a null value deletes that.
  result_reader(const std::string& brokers, const std::string& topic, bool has_updates);

  /// Reads what has come, or else waits a moment. Returns whether there was a record.
  bool read_some();

  /// Reads on to the present end of each partition. Call it when the writer has stopped.
  void read_rest();

  [[nodiscard]] const digest& seen() const { return seen_; }

private:
  void add(const rd_kafka_message_t& message);

  std::string topic_;
  bool has_updates_;
  detail::kafka::client_ptr client_;
  std::vector<std::int64_t> ends_; ///< The offset at which each partition was last found to end.
  digest seen_;
  std::unordered_map<std::string, std::uint64_t> parts_; ///< Each key's part in the checksum, if there are updates.
};

} // namespace weir::bench::nexmark
