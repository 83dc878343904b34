// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/packed_batch.hpp>
#include <weir/runtime/dispatch/dispatch_rules.hpp>
#include <weir/runtime/dispatch/done_tracker.hpp>
#include <weir/runtime/dispatch/record_acks.hpp>

#include <deque>

namespace weir::detail {

/// Records of a batch that are done once they are in the dead-letter topic.
struct dead_letter_batch {
  packed_batch batch;
  std::vector<record_failure> causes;
};

/// The result of a reply, or of its absence.
struct settlement {
  std::size_t acknowledged = 0; ///< Records that are now done.
  dropped_records malformed{};
  dropped_records skipped{};                      ///< Records that failed under at-most-once.
  std::optional<record_failure> failed_record{};  ///< Set if delivery failed at a record.
  std::vector<dead_letter_batch> dead_lettered{}; ///< Each waits for `confirm_dead_letters`.
  bool is_overdue = false;                        ///< A batch has passed its deadline, but its receiver still has it.
  bool is_done_set_void = false; ///< The record at the commit is not the one that the commit's done set knew.
  std::uint64_t retries = 0;
  std::uint64_t calls = 0;                  ///< Calls of a pool's handler.
  std::uint64_t micros = 0;                 ///< The time that those took.
  std::optional<std::string> hold_reason{}; ///< Set when a codec begins to hold the partition back.
  bool is_hold_over = false;
};

/// The records of one partition, from fetch to acknowledgement, and the offsets that follow from them.
///
/// A batch stays here until it and all before it are acknowledged. So the first record held is what to commit, gaps in
/// the offsets need no thought, and a retry needs no second download.
///
/// A pool also reports single records, through `record_acks`. Those leave the queue at once, and a `done_tracker` keeps
/// them in mind for the commit. Only with such a pool can the batches be out of the order of their offsets.
class partition_queue {
public:
  /// Records from `stop_at` on are ignored. `rules` must outlive the queue.
  partition_queue(topic_partition source, offset start, std::optional<offset> stop_at, const dispatch_rules& rules,
                  done_set inherited = {});

  /// Queues fetched records. `next` is the offset after them, and after any control or aborted records that follow.
  /// Returns false if they show that the inherited set is for another log.
  bool accept(record_block records, offset next, instant now);

  /// Whether the queue has moved its position by itself. It accepts nothing until `note_fetch_start`.
  [[nodiscard]] bool has_moved() const { return has_moved_; }
  void note_fetch_start() { has_moved_ = false; }

  /// Asks the codecs whether the next records can be decoded. No batch is ready until they have said so.
  settlement look_ahead(instant now);

  /// When the next batch may go; `never` if that waits for something other than time.
  /// With `flush`, a batch does not wait to fill. Under at-most-once, see `awaits_commit` too.
  [[nodiscard]] instant ready_at(bool flush) const;

  /// Makes the next batch no longer than `count` records, unless it was sent before.
  void cut(std::size_t count) { cut(sent_, count); }

  /// The same, for about so many bytes.
  void cut_to_bytes(std::size_t bytes);

  /// Takes the next batch, which must be ready. It is done after `copies` acknowledgements.
  packed_batch send(std::size_t copies);

  /// Replies to batches of an earlier epoch change nothing.
  settlement acknowledge(epoch sent_in, std::uint64_t sequence, instant now);
  settlement fail(epoch sent_in, std::uint64_t sequence, std::string reason, instant now,
                  failure_cause cause = failure_cause::failed);

  settlement confirm_dead_letters(const dead_letter_batch& letters, instant now);

  /// Makes a record that is being retried a dead letter. Returns false for any other.
  bool skip(offset at);

  /// At-most-once: the batch and those after it come again, where `fail` would skip it.
  settlement take_back(epoch sent_in, std::uint64_t sequence, std::string reason, instant now, failure_cause cause);

  /// Drops the newest batches that were never sent, down to `bytes` if it can, and rewinds the position over them.
  /// Unless `bytes` is 0, it keeps a record that a codec holds back, so that the status goes on naming it.
  void trim(std::size_t bytes);

  /// Tells the pools what the poller wants now, and how many bits a commit has for its done set.
  void give_orders(pool_orders orders, std::size_t max_bits);

  /// Takes what pools have reported of single records.
  settlement collect(instant now);

  /// Keeps waiting keys from holding up the others, and goes back for their records once they have moved on. Waiting
  /// keys may hold about `allowance` bytes together. The position moves only if `may_move`.
  void review_keys(std::size_t allowance, bool may_move, instant now);

  /// Begins a new epoch for another receiver. No batch may be in flight.
  void start_anew();

  /// The records that are done beyond `commit`.
  [[nodiscard]] done_set done_beyond(offset commit);

  [[nodiscard]] bool is_pooled() const { return acks_->order() != ack_order::no_pool; }

  /// Whether the next batch waits because a commit could not tell its records apart from those that are pending.
  [[nodiscard]] bool is_held_back() const;

  /// Whether a pool has had this partition's records, or its commit may need a done set for another reason.
  [[nodiscard]] bool needs_done_set() const {
    return last_order_ != ack_order::no_pool || is_pooled() || beyond_.is_filtering();
  }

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
  [[nodiscard]] offset done() const;
  /// How far the log has been read, by this queue or by those that made its done set.
  [[nodiscard]] offset reached() const { return std::max({position_, beyond_.done_to(), horizon_}); }
  /// The timestamp of the first record held, or -1.
  [[nodiscard]] std::int64_t first_timestamp() const;
  [[nodiscard]] offset first_unsent() const { return first_of(sent_); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  /// The bytes in flight to a receiver that merges, and otherwise 0.
  [[nodiscard]] std::size_t sent_bytes() const;
  /// What counts against the memory budget; see `dispatch_rules::is_merged`.
  [[nodiscard]] std::size_t charged_bytes() const { return bytes_ - sent_bytes(); }
  [[nodiscard]] std::size_t in_flight() const { return sent_; }
  [[nodiscard]] std::size_t unsent() const { return batches_.size() - sent_; }
  [[nodiscard]] bool has_unsent() const { return sent_ < batches_.size(); }
  [[nodiscard]] bool awaits_commit() const;
  [[nodiscard]] bool is_exhausted() const { return stop_at_ && position_ >= *stop_at_; }
  [[nodiscard]] bool is_finished() const { return is_exhausted() && batches_.empty() && done() == position_; }

  [[nodiscard]] std::size_t count() const;

  /// Whether the last that happened was a failure of its receiver, as opposed to progress or a wish to try later.
  [[nodiscard]] bool is_failing() const { return is_failing_; }

  /// With `max_attempts`, the records that were in flight when a batch was `lost` are suspects until they are done.
  [[nodiscard]] bool has_suspects() const { return !batches_.empty() && done() <= last_suspect_; }
  [[nodiscard]] bool is_next_suspect() const { return has_unsent() && first_unsent() <= last_suspect_; }

  /// Why the first record held has to be sent again, if it has, or why a codec keeps the next one back.
  [[nodiscard]] const std::optional<std::string>& retry_reason() const {
    return retry_reason_ || !hold_ || !has_unsent() ? retry_reason_ : hold_->reason;
  }

private:
  struct held_batch {
    std::shared_ptr<record_block> records;
    instant since;
    bool is_open = true;     ///< More records may join the batch.
    bool was_sent = false;   ///< It was sent in some epoch, so a mailbox may hold it.
    std::size_t awaited = 0; ///< Acknowledgements still to come in this epoch.
    std::uint64_t sequence = 0;
    offset decodable_to = no_offset; ///< The codecs have let the records before this pass.
  };

  /// A record that its codecs cannot decode yet.
  struct record_hold {
    offset at;
    instant since;
    instant next_look;
    std::optional<std::string> reason{}; ///< Absent during an ordinary short wait.
  };

  /// What the queue holds of one key.
  struct key_load {
    std::size_t bytes = 0;
    std::size_t bits = 0; ///< What a done set needs to list its records one by one.
  };

  [[nodiscard]] offset first_of(std::size_t index) const;
  [[nodiscard]] instant full_at(std::size_t index, bool flush) const;
  held_batch* find(epoch sent_in, std::uint64_t sequence);
  record_block top_up(record_block records);
  void drop_before(offset end, settlement& result);
  void note_progress();
  void settle(settlement& result, instant now);
  void halve(std::size_t index);
  void count_attempt(record_failure& cause);
  void restart(record_failure cause, settlement& result, instant now);
  void begin_epoch();
  void cut(std::size_t index, std::size_t count);

  // partition_queue_holds.cpp
  [[nodiscard]] bool is_decodable(const held_batch& batch) const;
  void screen(std::size_t index, instant now, settlement& result);

  // partition_queue_records.cpp
  void take_progress(bool with_done, settlement& result);
  void write_letters(std::vector<record_failure> causes, settlement& result);
  void finish(const offset_ranges& done, settlement& result);
  /// Removes some records of the batches from `first` to before `last`, and erases those that are then empty. Returns
  /// how many records it has removed.
  template <class IsConcerned, class IsRemoved>
  std::size_t remove_records(std::size_t first, std::size_t last, IsConcerned is_concerned, IsRemoved is_removed);
  [[nodiscard]] done_tracker::holdings holdings() const;
  [[nodiscard]] std::size_t worst_bits() const;
  void count_room();
  void charge_room();
  [[nodiscard]] bool is_scattered() const;
  void restore_order();

  // partition_queue_keys.cpp
  [[nodiscard]] std::map<key_hash, key_load> weigh_keys(const std::function<bool(key_hash)>& is_wanted) const;
  void name_keys(const std::map<key_hash, key_load>& loads, std::size_t allowance);
  void withdraw(key_hash key, std::uint64_t waits_at, std::size_t allowance);
  void move_for_keys(const std::map<key_hash, key_load>& loads);

  topic_partition source_;
  const dispatch_rules* rules_;
  offset position_;
  std::optional<offset> stop_at_;
  offset cleared_;
  std::deque<held_batch> batches_;
  std::size_t sent_ = 0;
  std::size_t bytes_ = 0;
  epoch epoch_{};
  std::uint64_t next_sequence_ = 0;
  std::shared_ptr<ack_state> ack_state_;
  std::shared_ptr<record_acks> acks_;
  unsigned failures_ = 0;
  bool is_failing_ = false;
  std::map<offset, std::int64_t> attempts_;
  std::vector<record_failure> exhausted_; ///< The records that have used up their attempts.
  offset last_suspect_ = no_offset;
  instant retry_at_;
  std::optional<std::string> retry_reason_;
  std::optional<record_hold> hold_;
  std::set<offset> letters_; ///< The records whose dead letters are being written.
  done_tracker beyond_;
  pool_orders orders_;
  ack_order last_order_ = ack_order::no_pool; ///< That of the last epoch which had a pool.
  offset horizon_;                            ///< After the last record that has been sent.
  std::size_t max_bits_ = 0;                  ///< For a done set; 0 if a commit has no room for one.
  std::size_t room_ = 0;                      ///< Of those, the bits that no record before `horizon_` can need.
  offset counted_to_ = no_offset;             ///< The `horizon_` that `room_` is for.
  bool is_reordered_ = false;                 ///< The position has gone back while later records were held.
  bool has_moved_ = false;
  instant held_back_since_ = never; ///< Since then, `done()` has not moved either.
  offset held_back_at_;
  instant next_review_;
};

template <class IsConcerned, class IsRemoved>
std::size_t partition_queue::remove_records(std::size_t first, std::size_t last, IsConcerned is_concerned,
                                            IsRemoved is_removed) {
  std::size_t removed = 0;
  for (auto index = first; index < last; ++index) {
    auto& records = batches_[index].records;
    if (!is_concerned(*records))
      continue;
    // A mailbox may still hold the old block.
    auto rest =
        std::make_shared<record_block>(records->filter([&](const raw_record& next) { return !is_removed(next); }));
    removed += records->size() - rest->size();
    bytes_ = bytes_ - records->footprint() + (rest->empty() ? 0 : rest->footprint());
    records = std::move(rest);
  }
  const auto is_empty = [](const held_batch& next) { return next.records->empty(); };
  if (removed > 0) {
    sent_ -= static_cast<std::size_t>(
        std::count_if(batches_.begin(), batches_.begin() + static_cast<std::ptrdiff_t>(sent_), is_empty));
    std::erase_if(batches_, is_empty);
  }
  return removed;
}

} // namespace weir::detail
