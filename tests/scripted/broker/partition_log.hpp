// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "messages.hpp"

namespace weir::test::scripted {

/// How each value of the partition begins, so that a reader can tell a record that is not where it belongs.
std::string label_of(const topic_partition& source, std::int64_t at);

/// What `partition_log::append` writes.
struct new_batches {
  std::int64_t count = 1;
  std::int64_t records = 5;   ///< In each batch.
  std::size_t value_size = 0; ///< A value is at least its label.
  std::int64_t producer = -1; ///< If there is one, the batches belong to its transaction.
};

/// One partition, as its leader has it.
struct partition_log {
  struct batch {
    std::int64_t next = 0;
    std::string bytes;
  };

  struct read_rules {
    std::size_t max_bytes = 0;
    bool may_exceed = false; ///< No earlier partition of the response has data.
    bool is_read_committed = false;
  };

  topic_partition source;
  std::int32_t leader = -1;
  std::int32_t epoch = 0;
  std::int64_t start = 0;
  std::vector<batch> batches{};
  std::map<std::int32_t, std::int64_t> epoch_starts{{0, 0}};
  std::map<std::int64_t, std::int64_t> open_transactions{}; ///< The first offset, by producer.
  std::vector<aborted_range> aborted{};
  std::int64_t replicated = INT64_MAX; ///< Holds the high watermark back.

  [[nodiscard]] std::int64_t end() const { return batches.empty() ? 0 : batches.back().next; }

  void append(const new_batches& wanted = {});
  void append_in_format_1();
  void commit(std::int64_t producer);
  void abort(std::int64_t producer);

  /// Begins the next epoch. The new leader has only the batches that end by `kept`.
  void elect(std::int32_t next_leader, std::int64_t kept = INT64_MAX);

  /// Gives the latest epoch up to `wanted`, and the offset at which it ends. Both are -1 for an unknown epoch.
  [[nodiscard]] std::pair<std::int32_t, std::int64_t> end_of_epoch(std::int32_t wanted) const;

  void read(std::int64_t from, const read_rules& rules, response::partition& into) const;
};

} // namespace weir::test::scripted
