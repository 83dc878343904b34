// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/interceptor.hpp>

#include <atomic>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

namespace weir::detail {

class record_acks;
struct codec_setup;

/// Why a receiver did not handle a record. The numbers cross the wire, so new ones go last.
enum class failure_cause : std::uint8_t {
  deferred,   ///< The record was not handled, and is wanted again.
  failed,     ///< Handling the record failed.
  malformed,  ///< The record cannot be decoded.
  rejected,   ///< The record can never be handled.
  unread,     ///< The receiver failed, or its time ran out, before it came to the record.
  lost,       ///< The receiver ended while it had this record and perhaps others, so the cause is unknown.
  wrong_type, ///< The receiver does not take such batches, or does not reply as a receiver must.
};

/// Why one record was not handled, and how often it has been tried.
struct record_failure {
  offset at;
  failure_cause cause = failure_cause::deferred;
  std::string reason;
  std::int64_t attempts = 1;
  std::optional<std::chrono::milliseconds> wait{}; ///< What the handler has asked for, in place of the backoff.
};

/// The records in a range of offsets that a policy has dropped.
struct dropped_records {
  std::size_t count = 0;
  offset first;
  std::string first_reason;
};

/// What decoding and handling found in the batches of one partition and epoch. Receivers write it, and the poller reads
/// it when they reply. So a handler that returns nothing still reports malformed records, and none is decoded twice.
class ack_state {
public:
  /// Which failures drop a record or make it a dead letter, and do not hold its partition back.
  struct policy {
    bool drops_malformed = false;
    bool drops_failed = false;
    bool dead_letters_malformed = false; ///< A malformed record becomes a dead letter.
    bool dead_letters_rejected = false;
    std::shared_ptr<const interceptor_chain> interceptors{};
    std::int64_t max_attempts = 0; ///< 0 for no limit.
    std::shared_ptr<codec_setup> codecs{};
    bool may_block = false; ///< The records are decoded on a thread that is no actor.

    [[nodiscard]] bool dead_letters(failure_cause cause) const {
      return (cause == failure_cause::malformed && dead_letters_malformed) ||
             (cause == failure_cause::rejected && dead_letters_rejected);
    }

    [[nodiscard]] bool drops(failure_cause cause) const {
      return (cause == failure_cause::malformed && drops_malformed) || (cause == failure_cause::failed && drops_failed);
    }
  };

  /// The `exhausted` records have used up their attempts. Receivers never see them, and they become dead letters.
  explicit ack_state(policy rules, const std::vector<record_failure>& exhausted = {},
                     std::shared_ptr<record_acks> acks = {});

  /// Drops or dead-letters the record at `next.at`, if the policy says so; noting it twice counts it once. Otherwise
  /// hides the records from there on, in this batch and all later ones; the lowest offset wins.
  void note(record_failure next);

  /// Moves the dropped records before `end` into the two tallies.
  void take_dropped(offset end, dropped_records& malformed, dropped_records& failed);
  std::vector<record_failure> take_dead_lettered(offset end);

  /// Gives the failures that are noted and not taken, to be copied to the `ack_state` of this batch's source batch.
  [[nodiscard]] std::vector<record_failure> notes() const;

  /// Whether some record waits to be dropped or to become a dead letter.
  [[nodiscard]] bool has_left_out() const;

  /// What a pool and the poller tell each other about single records. Null unless a poller has made this state.
  [[nodiscard]] record_acks* acks() const { return acks_.get(); }

  /// The first hidden offset.
  [[nodiscard]] offset limit() const { return {limit_.load()}; }
  [[nodiscard]] bool has_exhausted() const { return !exhausted_.empty(); }
  [[nodiscard]] bool is_exhausted(offset at) const { return !exhausted_.empty() && exhausted_.contains(at); }
  [[nodiscard]] std::optional<record_failure> failed_record() const;
  [[nodiscard]] const policy& rules() const { return policy_; }

  /// While the poller drains or pauses the partition, no stage may wait for more of its records.
  void recall(bool is_wanted_back) { recalled_ = is_wanted_back; }
  [[nodiscard]] bool is_recalled() const { return recalled_; }

  void mark_stale() { stale_ = true; }
  [[nodiscard]] bool is_stale() const { return stale_; }

private:
  policy policy_;
  std::set<offset> exhausted_;
  std::shared_ptr<record_acks> acks_;
  std::atomic<bool> stale_ = false;
  std::atomic<bool> recalled_ = false;
  std::atomic<std::int64_t> limit_ = std::numeric_limits<std::int64_t>::max();
  mutable std::mutex mutex_;
  std::optional<record_failure> record_failure_;
  std::map<offset, record_failure> dropped_;
  std::map<offset, record_failure> dead_lettered_;
  offset taken_;
  offset dead_lettered_to_;
};

} // namespace weir::detail
