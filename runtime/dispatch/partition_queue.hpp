// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/packed_batch.hpp>
#include <weir/runtime/dispatch/dispatch_rules.hpp>

#include <deque>

namespace weir::detail {

/// Records of a batch that must be in the dead-letter topic before it is done.
struct dead_letter_batch {
  packed_batch batch;
  std::vector<record_failure> causes;
};

/// The result of a reply, or of its absence.
struct settlement {
  std::size_t acknowledged = 0; ///< Records that are now done.
  dropped_records malformed{};
  dropped_records skipped{};                        ///< Records that failed under at-most-once.
  std::optional<record_failure> failed_record{};    ///< Set if delivery failed at a record.
  std::optional<dead_letter_batch> dead_lettered{}; ///< The batch waits for one more acknowledgement.
  bool is_overdue = false;                          ///< A batch has passed its deadline, but its receiver still has it.
};

/// The records of one partition, from fetch to acknowledgement, and the offsets that follow from them.
///
/// A batch stays here until it and all before it are acknowledged. So the first record held is what to commit, gaps in
/// the offsets need no thought, and a retry needs no second download.
class partition_queue {
public:
  /// Records from `stop_at` on are ignored. `rules` must outlive the queue.
  partition_queue(topic_partition source, offset start, std::optional<offset> stop_at, const dispatch_rules& rules);

  /// Queues fetched records. `next` is the offset after them, and after any control or aborted records that follow.
  void accept(record_block records, offset next, instant now);

  /// When the next batch may go; `never` if that waits for something other than time.
  /// With `flush`, a batch does not wait to fill. Under at-most-once, see `awaits_commit` too.
  [[nodiscard]] instant ready_at(bool flush) const;

  /// Makes the next batch no longer than `count` records, unless it was sent before.
  void cut(std::size_t count);

  /// Takes the next batch, which must be ready. It is done after `copies` acknowledgements.
  packed_batch send(std::size_t copies);

  /// Replies to batches of an earlier epoch change nothing.
  settlement acknowledge(epoch sent_in, std::uint64_t sequence, instant now);
  settlement fail(epoch sent_in, std::uint64_t sequence, std::string reason, instant now,
                  failure_cause cause = failure_cause::failed);

  /// At-most-once: the batch and those after it come again, where `fail` would skip it.
  settlement take_back(epoch sent_in, std::uint64_t sequence, std::string reason, instant now, failure_cause cause);

  /// Drops the newest batches that were never sent, down to `bytes` if it can, and rewinds the position over them.
  void trim(std::size_t bytes);

  /// See `ack_state::recall`.
  void recall(bool is_wanted_back) { ack_state_->recall(is_wanted_back); }

  /// Ends the epoch for good: nothing more is sent.
  void end_epoch();

  /// At-most-once: fixes the batches that go next, and returns the offset to commit before they may.
  offset reserve(instant now, bool flush);

  /// At-most-once: the offset to commit if no more batches are to go.
  [[nodiscard]] offset reserved() const { return std::max(cleared_, first_unsent()); }

  /// At-most-once: lets the batches before `committed` go.
  void clear_to(offset committed) { cleared_ = std::max(cleared_, committed); }

  [[nodiscard]] const topic_partition& source() const { return source_; }
  [[nodiscard]] offset position() const { return position_; }
  [[nodiscard]] std::optional<offset> stop_at() const { return stop_at_; }
  [[nodiscard]] offset done() const { return first_of(0); }
  [[nodiscard]] offset first_unsent() const { return first_of(sent_); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t in_flight() const { return sent_; }
  [[nodiscard]] std::size_t unsent() const { return batches_.size() - sent_; }
  [[nodiscard]] bool has_unsent() const { return sent_ < batches_.size(); }
  [[nodiscard]] bool awaits_commit() const;
  [[nodiscard]] bool is_exhausted() const { return stop_at_ && position_ >= *stop_at_; }
  [[nodiscard]] bool is_finished() const { return is_exhausted() && batches_.empty(); }

  [[nodiscard]] std::size_t count() const;

  /// Whether the last that happened was a failure of its receiver, as opposed to progress or a wish to try later.
  [[nodiscard]] bool is_failing() const { return is_failing_; }

  /// With `max_attempts`, the records that were in flight when a batch was `lost` are suspects until they are done.
  [[nodiscard]] bool has_suspects() const { return !batches_.empty() && done() <= last_suspect_; }
  [[nodiscard]] bool is_next_suspect() const { return has_unsent() && first_unsent() <= last_suspect_; }

  /// Why the first record held has to be sent again, if it has.
  [[nodiscard]] const std::optional<std::string>& retry_reason() const { return retry_reason_; }

private:
  struct held_batch {
    std::shared_ptr<record_block> records;
    instant since;
    bool is_open = true;     ///< More records may join the batch.
    bool was_sent = false;   ///< It was sent in some epoch, so a mailbox may hold it.
    std::size_t awaited = 0; ///< Acknowledgements still to come in this epoch.
  };

  [[nodiscard]] offset first_of(std::size_t index) const;
  [[nodiscard]] instant full_at(std::size_t index, bool flush) const;
  held_batch* find(epoch sent_in, std::uint64_t sequence);
  record_block top_up(record_block records);
  void drop_before(offset end, settlement& result);
  void settle(settlement& result, instant now);
  void halve(std::size_t index);
  void count_attempt(record_failure& cause);
  void restart(record_failure cause, settlement& result, instant now);
  void begin_epoch();

  topic_partition source_;
  const dispatch_rules* rules_;
  offset position_;
  std::optional<offset> stop_at_;
  offset cleared_;
  std::deque<held_batch> batches_;
  std::size_t sent_ = 0;
  std::size_t bytes_ = 0;
  epoch epoch_{};
  std::uint64_t first_sequence_ = 0;
  std::shared_ptr<ack_state> ack_state_;
  unsigned failures_ = 0;
  bool is_failing_ = false;
  std::map<offset, std::int64_t> attempts_;
  std::vector<record_failure> exhausted_; ///< The records that have used up their attempts.
  offset last_suspect_ = no_offset;
  instant retry_at_;
  std::optional<std::string> retry_reason_;
};

} // namespace weir::detail
