// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/partition_table.hpp>

#include <vector>

namespace weir::detail {

[[nodiscard]] inline bool is_reset_request(region_request_kind kind) {
  return kind == region_request_kind::reset || kind == region_request_kind::reset_to_initial;
}

/// Holds the poller's requests until a checkpoint or a reset has carried them out, and answers each of them once.
class request_queue {
public:
  using request = source_events::region_request;

  request_queue(region_effects& effects, partition_table& partitions) : effects_{&effects}, partitions_{&partitions} {}

  /// Answers at once if there is a `problem`, or if the request has nothing to do.
  void add(request next, const std::optional<error>& problem);

  [[nodiscard]] bool wants_checkpoint() const { return !awaiting_checkpoint_.empty(); }
  [[nodiscard]] bool wants_reset() const { return !awaiting_reset_.empty(); }
  [[nodiscard]] bool is_resetting() const { return !in_reset_.empty(); }

  /// Hands the waiting requests to the checkpoint that begins, and applies their seeks.
  void begin_checkpoint();
  /// The checkpoint is stored. Removes the partitions that its requests revoke, and returns them.
  partition_list remove_revoked();
  /// Answers the requests of the checkpoint that is stored.
  void finish_checkpoint() { answer(in_checkpoint_, {}); }
  /// Answers the waiting requests of a region that has no partition, and so has nothing to store.
  void skip_checkpoint() { answer(awaiting_checkpoint_, {}); }

  /// Removes the oldest request for a reset, of which there must be one. If that reset is impossible, it answers the
  /// request and returns nothing.
  std::optional<request> pop_reset();
  /// The region has reset for this request, whose answer waits for `finish_reset`.
  void begin_reset(request next);
  /// All partitions are read again.
  void finish_reset() { answer(in_reset_, {}); }

  /// Fails all requests but the resets that have not begun. A revoked partition is removed without its checkpoint.
  void fail_interrupted(const error& reason);
  /// Fails the resets that have not begun.
  void fail_resets(const error& reason) { answer(awaiting_reset_, fail(reason)); }

private:
  [[nodiscard]] expected<void> check_return_to_initial(const offset_map& beginnings) const;
  partition_list remove_revoked_by(const std::vector<request>& requests);
  void answer(std::vector<request>& requests, const expected<void>& outcome);

  region_effects* effects_;
  partition_table* partitions_;
  std::vector<request> awaiting_checkpoint_;
  std::vector<request> in_checkpoint_;
  std::vector<request> awaiting_reset_;
  std::vector<request> in_reset_;
};

} // namespace weir::detail
