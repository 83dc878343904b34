// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "support/broker.hpp"

namespace weir::test {

enum class isolation : std::uint8_t { read_committed, read_uncommitted };

/// A record, and what has become of it.
struct written_record {
  std::int64_t offset = 0;
  input content;
  std::int64_t latest_timestamp = 0; ///< Later than that of `content` only if the broker has chosen the time.
  std::string open_in{};             ///< The producer whose transaction has not ended.
  bool is_aborted = false;
};

/// What partition 0 of a topic must hold, worked out only from what the writer was told to write.
struct written_log {
  void append(const std::vector<input>& added, const std::string& transactional_producer = "");

  /// Adds the transaction's marker, which takes an offset.
  void end_transaction(const std::string& producer, bool commit);

  /// Drops the aborted records, and then all but the last one of each key.
  void compact();

  /// The end of the log, or under `read_committed` the first offset of an open transaction.
  [[nodiscard]] std::int64_t readable_end(isolation level) const;
  [[nodiscard]] std::vector<const written_record*> readable_from(std::int64_t from, isolation level) const;

  [[nodiscard]] topic_partition source() const { return {topic, 0}; }

  std::string topic;
  std::vector<written_record> records{};
  std::int64_t beginning = 0;
  std::int64_t end = 0;
};

} // namespace weir::test
