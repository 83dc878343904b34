// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/position.hpp>

#include <atomic>
#include <limits>
#include <mutex>
#include <optional>

namespace weir::detail {

/// Why a receiver did not handle a record.
enum class halt_cause : std::uint8_t {
  deferred,  ///< The record was not handled, and is wanted again.
  failed,    ///< Handling the record failed.
  malformed, ///< The record cannot be decoded.
};

struct halt {
  offset at;
  halt_cause cause = halt_cause::deferred;
  std::string reason;
};

/// The records in a range of offsets that a policy has dropped.
struct dropped_records {
  std::size_t count = 0;
  offset first;
  std::string first_reason;
};

/// What decoding found in the batches of one partition and epoch. Receivers write it, and the poller reads it when
/// they reply. So a handler that returns nothing still reports malformed records, and none is decoded twice.
class receipt {
public:
  struct policy {
    bool drops_malformed = false;
    bool drops_failed = false;
  };

  explicit receipt(policy rules) : policy_{rules} {}

  /// Drops the record at `next.at`, if the policy says so; noting it twice counts it once. Otherwise hides the records
  /// from there on, in this batch and all later ones; the lowest offset wins.
  void note(halt next);

  /// Moves the dropped records before `end` into the two tallies.
  void take_dropped(offset end, dropped_records& malformed, dropped_records& failed);

  /// The first hidden offset.
  [[nodiscard]] offset limit() const { return {limit_.load()}; }
  [[nodiscard]] std::optional<halt> halted() const;

  void mark_stale() { stale_ = true; }
  [[nodiscard]] bool is_stale() const { return stale_; }

private:
  policy policy_;
  std::atomic<bool> stale_ = false;
  std::atomic<std::int64_t> limit_ = std::numeric_limits<std::int64_t>::max();
  mutable std::mutex mutex_;
  std::optional<halt> halt_;
  std::map<offset, halt> dropped_;
  offset taken_;
};

} // namespace weir::detail
