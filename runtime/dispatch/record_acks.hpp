// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/ack_state.hpp>
#include <weir/runtime/dispatch/rate_limit.hpp>
#include <weir/runtime/dispatch/retry_rules.hpp>
#include <weir/runtime/offsets/done_set.hpp>

namespace weir::detail {

enum class delivery_phase : std::uint8_t { running, paused, draining };

/// What the poller wants of the pools that have a partition's records.
struct pool_orders {
  retry_rules retry{};
  std::string consumer{};
  bool is_broadcast = false; ///< Other receivers have the same records, so no pool can say that one is done.
  std::int64_t weight = 0;   ///< The priority of the topic, or 0 without priorities.
  bool is_strict = false;
  double least_share = 0;
  std::shared_ptr<rate_limit> limit{};
  delivery_phase phase = delivery_phase::running;
  bool has_done_set = true; ///< The commit can say which records are done beyond it.
  /// In a drain, a pool whose records count only in order has until then to finish those before the last that it began.
  instant fill_until{};
  offset inherited_to = no_offset; ///< The end of the done set with which the partition has started.
};

/// How a pool acknowledges records. Each way promises more than the one before.
enum class ack_order : std::uint8_t {
  no_pool,
  by_batch,     ///< It reports only the records that are left out. The others are done when their batch is answered.
  any,          ///< It reports each record.
  by_key,       ///< It reports each record, and those of a key in order. It reads the poller's own records.
  by_partition, ///< It reports each record, in order.
};

/// What pools have done since the poller last looked.
struct pool_progress {
  offset_ranges done;
  std::vector<record_failure> left_out; ///< Records that are to be dropped, or to become dead letters.
  std::uint64_t retries = 0;
  std::uint64_t calls = 0;
  std::uint64_t micros = 0;
};

/// Takes a waiting key's records out of the batches from one sequence number to before another.
struct key_withdrawal {
  std::string key;
  std::uint64_t from = 0;
  std::uint64_t until = 0;
};

/// What a poller and its pools tell each other about single records of one partition and epoch. It is part of their
/// `ack_state`. Any thread may use it.
class record_acks {
public:
  explicit record_acks(pool_orders orders) : orders_{std::move(orders)} {}

  // For the poller.

  void give_orders(pool_orders orders);
  [[nodiscard]] ack_order order() const { return order_; }

  /// Leaves `done` for a later call, unless `with_done`.
  pool_progress take_progress(bool with_done);

  /// The keys whose first record waits for a retry, each with the sequence number of that record's batch.
  [[nodiscard]] std::map<key_hash, std::uint64_t> waiting_keys() const;

  /// Fails unless the key still waits at an earlier batch, so that no worker can have begun the records.
  bool withdraw(key_withdrawal records);

  /// Fails unless a pool is retrying the record.
  bool request_skip(offset at);

  // For a pool.

  /// Rises when there are new orders, withdrawals or skips.
  [[nodiscard]] std::uint64_t version() const { return version_; }
  [[nodiscard]] pool_orders orders() const;
  std::vector<key_withdrawal> take_withdrawals();
  [[nodiscard]] bool is_skipped(offset at) const;

  /// A pool calls this before it reports or answers anything of a batch.
  void declare(ack_order order);
  void note_done(const offset_ranges& done);
  void note_left_out(record_failure cause);
  void note_calls(std::uint64_t calls, std::uint64_t micros);
  void note_retry(offset at);
  void end_retries(offset at);
  void begin_wait(key_hash key, std::uint64_t sequence);
  /// The pool must take the withdrawals before it begins another record of the key.
  void end_wait(key_hash key);

private:
  mutable std::mutex mutex_;
  std::atomic<std::uint64_t> version_ = 1;
  std::atomic<ack_order> order_ = ack_order::no_pool;
  pool_orders orders_;
  pool_progress progress_;
  std::map<key_hash, std::uint64_t> waiting_;
  std::vector<key_withdrawal> withdrawals_;
  std::map<offset, bool> retried_; ///< The value says whether a command has skipped the record.
};

} // namespace weir::detail
