// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/dispatch/record_acks.hpp>
#include <weir/runtime/pool/sub_batch.hpp>

#include <list>

namespace weir::detail {

/// What a pool has of one partition and epoch.
struct pool_partition {
  topic_partition source;
  std::shared_ptr<ack_state> state;
  record_acks* acks = nullptr;
  std::unique_ptr<record_acks> own_acks{}; ///< In place of the poller's, for batches that no poller has sent.
  pool_orders orders{};
  std::uint64_t version = 0; ///< That of `orders`.
  std::size_t level = 0;     ///< See `ready_queues`.
  std::map<std::uint64_t, job> jobs{};
  offset last_begun = no_offset;
  std::vector<key_withdrawal> withdrawals{};    ///< Those that may concern batches which have not come yet.
  std::multimap<offset, std::string> retries{}; ///< The records that have failed and are not done, and why.
};

/// Sub-batches that must be handled in order, by one worker at a time.
struct key_queue {
  std::string name;
  bool has_order = true; ///< Otherwise it has one sub-batch, which is split as workers become free.
  std::list<sub_batch> sub_batches{};
  std::optional<key_hash> waits_as{}; ///< Set while the poller is told that the key waits.

  [[nodiscard]] sub_batch& front() { return sub_batches.front(); }
  [[nodiscard]] pool_partition& partition() const { return *sub_batches.front().parent->partition; }
};

/// Key queues that wait for a worker. The one with the oldest record comes first, so that commits advance.
using queue_list = std::multimap<std::pair<std::uint64_t, offset>, key_queue*>;

inline void add_to(queue_list& list, key_queue& target) {
  list.emplace_hint(list.end(), std::pair{target.front().parent->id, target.front().first()}, &target);
}

} // namespace weir::detail
