// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/status.hpp>
#include <weir/runtime/dispatch/partition_queue.hpp>
#include <weir/runtime/dispatch/pause_rules.hpp>
#include <weir/runtime/dispatch/priority_scheduler.hpp>
#include <weir/runtime/dispatch/rate_limit.hpp>
#include <weir/runtime/dispatch/routing.hpp>

namespace weir::detail {

/// Carries out what a `dispatcher` decides. No call may re-enter the dispatcher.
class dispatch_effects {
public:
  virtual ~dispatch_effects() = default;
  virtual void deliver(receiver_id receiver, request_id sent, const packed_batch& batch) = 0;
  virtual void start_fetching(const topic_partition& source, offset from) = 0;

  /// The partition will start again, perhaps at another offset. Nothing of it is accepted until then.
  virtual void pause_fetching(const topic_partition& source) = 0;

  /// Ends the fetching of a partition, paused or not, and discards the records that were not yet accepted.
  virtual void stop_fetching(const topic_partition& source) = 0;
  virtual void settled(const topic_partition& source, const settlement& result) = 0;
};

/// Moves the records of a poller's partitions to its receivers, inside the memory budget.
/// Calls that name a partition which is not open do nothing.
class dispatcher {
public:
  dispatcher(dispatch_rules rules, dispatch_effects& effects);
  dispatcher(const dispatcher&) = delete;
  dispatcher& operator=(const dispatcher&) = delete;
  ~dispatcher() = default;

  void open(const topic_partition& source, offset start, std::optional<offset> stop_at, done_set inherited = {});
  void accept(const topic_partition& source, record_block records, offset next, instant now);

  /// Stops fetching until `skip_to`; the records held are still sent. Returns false if the partition was not fetching.
  bool suspend(const topic_partition& source);
  void skip_to(const topic_partition& source, offset position);

  /// Stops fetching and sending for good. Replies still count. See `pool_orders` for `fill_until`.
  void drain(const topic_partition& source, instant fill_until = {});

  /// Forgets the partition and returns its budget. Replies count for nothing from now on.
  void close(const topic_partition& source);

  /// `limit` may be null.
  void apply_desired(pause_rules paused, std::shared_ptr<rate_limit> limit);

  /// Changes the weights. The topics must be those of the rules.
  void reweigh(const topic_weights& priorities);

  /// Sends the finished records from `from` to before `until` once more, and then resumes where the partition was.
  /// Returns whether the replay has begun.
  bool replay(const topic_partition& source, offset from, offset until);

  /// See `partition_queue::skip`.
  bool skip(const topic_partition& source, offset at);

  /// Sets how many bits each commit has for its done set.
  void limit_done_sets(std::size_t max_bits);

  /// Takes what the pools have reported of single records. `step` does that too, but only now and then.
  void collect(instant now);

  void note_end(const topic_partition& source, offset end);

  /// A commit that was chosen when `openings` was `as_of` says nothing of a partition that has been opened since.
  void note_commit(const topic_partition& source, offset committed, std::uint64_t as_of = UINT64_MAX);
  [[nodiscard]] std::uint64_t openings() const { return openings_; }

  void add_receiver(receiver_id receiver) { routing_.add(receiver); }
  [[nodiscard]] bool has_receivers() const { return !routing_.receivers().empty(); }
  [[nodiscard]] bool has_receiver(receiver_id receiver) const {
    return std::ranges::count(routing_.receivers(), receiver) > 0;
  }
  void add_missing_receivers(std::size_t count) { routing_.add_missing_receivers(count); }
  /// The pool takes no batches of the `full_topics` at present.
  void note_pool(receiver_id pool, bool wants_more, std::set<std::string> full_topics = {});
  [[nodiscard]] bool has_pools() const { return !pools_.empty(); }
  void make_room(request_id held) { credit_.make_room(held); }
  void remove_receiver(receiver_id receiver, const std::string& reason, instant now);

  /// A reply: an acknowledgement, or else the reason for a failure. See `narrow_cause`.
  void answer(request_id sent, const std::optional<std::string>& failure, instant now,
              failure_cause cause = failure_cause::failed);
  void confirm_dead_letters(const dead_letter_batch& letters, instant now);

  /// While a region drains, nothing is sent, and fetching goes on.
  void hold_all(bool holds) { holds_all_ = holds; }

  /// The size may fall only while no partition is open.
  void set_batch_size(std::size_t records) { rules_.batch_size = records; }

  /// Sends what may go. Returns when time alone will let more go.
  instant send_ready(instant now);

  /// Does the same, and pauses and resumes partitions.
  instant step(instant now);

  /// What to commit for an open partition: what is done or, under at-most-once, what goes next.
  offset commit_target(const topic_partition& source, instant now);

  /// The records of an open partition that are done beyond its `commit_target`.
  done_set done_beyond(const topic_partition& source, offset commit);

  /// How far an open partition's log has been read, also by those that made its done set.
  [[nodiscard]] offset reached(const topic_partition& source) const;

  /// False if no partition has a use for more batches.
  [[nodiscard]] bool wants_batches() const;

  /// How many more batches the partition has a use for now.
  [[nodiscard]] std::size_t batches_wanted(const topic_partition& source) const;

  /// Whether the partition has nothing to send to receivers that are idle.
  [[nodiscard]] bool is_awaited(const topic_partition& source, instant now) const;

  /// Whether all that Kafka is known to have of the partition has been sent.
  [[nodiscard]] bool is_sent_to_end(const topic_partition& source) const;

  /// Whether some batch waits for an at-most-once commit.
  [[nodiscard]] bool awaits_commit() const;

  [[nodiscard]] std::size_t level_of(const topic_partition& source) const;
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t bytes(std::size_t index) const { return levels_[index].bytes; }
  [[nodiscard]] bool is_full(std::size_t index = 0) const { return bytes(index) >= rules_.budget; }

  /// Whether fetching is held back, so that `note_end` must not rely on it.
  [[nodiscard]] bool is_under_pressure() const { return bytes_ >= rules_.budget / 2 || paused_ > 0; }
  [[nodiscard]] bool is_finished() const;
  [[nodiscard]] bool is_replaying(const topic_partition& source) const { return replays_.contains(source); }
  [[nodiscard]] std::size_t open_count() const { return slots_.size(); }
  [[nodiscard]] const partition_queue* find(const topic_partition& source) const;
  [[nodiscard]] const std::map<request_id, in_flight_batch>& in_flight_batches() const {
    return credit_.in_flight_batches();
  }
  [[nodiscard]] std::uint64_t pauses() const { return pauses_; }
  [[nodiscard]] partition_status describe(const topic_partition& source) const;

private:
  enum class phase : std::uint8_t { fetching, paused, suspended, exhausted, draining };

  struct slot {
    partition_queue records;
    phase state = phase::suspended;
    offset end = no_offset;
    std::optional<receiver_id> last_receiver = std::nullopt;
    bool is_listed = false;                                              ///< The slot is in its level's `waiting`.
    std::optional<std::pair<offset, offset>> next_replay = std::nullopt; ///< A replay that waits for batches in flight.
    std::uint64_t opening = 0;
    bool is_held = false; ///< A command has paused the partition.
    std::size_t level = 0;
    bool is_at_end = false;        ///< Kafka has had no more since its last records.
    instant awaited_until = never; ///< See `await_fetch`.
    instant fill_until{};
  };

  /// The partitions of one priority. Each level has a budget and a fetcher of its own, so none waits behind another.
  struct level {
    std::vector<slot*> slots;
    std::deque<slot*> waiting; ///< Partitions with unsent batches, in the order in which they are served.
    std::size_t bytes = 0;
  };

  /// Where a partition resumes after a replay.
  struct resume_point {
    offset start;
    std::optional<offset> stop_at;
    done_set done;
  };

  /// Runs `action` on an open partition, and keeps the byte count and the waiting list in step.
  template <class Action>
  void change(const topic_partition& source, Action action);
  void enter(slot& target, phase next);
  void hold(slot& target, bool is_held);
  void end_replays();
  void give_orders(slot& target);
  [[nodiscard]] bool has_enough(receiver_id pool, const std::string& topic) const;
  void follow_move(slot& target);
  instant follow_pools(instant now);

  /// Runs `action` on the partition's queue, and reports the settlement that it returns.
  template <class Action>
  void settle(const topic_partition& source, Action action);
  void fail_batch(const released_batch& ended, const std::string& reason, failure_cause cause, instant now);
  void follow_deadlines(instant now);
  void reserve_for_suspects(instant now);
  [[nodiscard]] bool is_blocked(const slot& target) const {
    return holds_all_ || target.state == phase::draining || target.is_held || target.next_replay;
  }
  [[nodiscard]] bool has_room() const;
  /// What each partition may have in flight to a receiver that merges.
  [[nodiscard]] std::size_t merged_share() const {
    return std::min<std::size_t>(rules_.budget / 2 / slots_.size(), 2U << 20U);
  }
  [[nodiscard]] bool has_credit(const slot& target) const;
  [[nodiscard]] bool must_flush(const slot& target) const {
    return is_full(target.level) || target.state != phase::fetching;
  }
  instant dispatch(instant now);
  slot* choose(instant now, instant& next_due);
  slot* next_ready(std::size_t index, instant now, instant& next_due);
  instant await_fetch(std::size_t index, instant now);
  void send(slot& target, instant now);
  [[nodiscard]] bool is_awaited(const slot& target, instant now) const;
  [[nodiscard]] bool is_starving(const slot& target, instant now) const;
  void balance_budget(instant now);
  void pause_over_share(std::size_t index, instant now);
  [[nodiscard]] partition_state state_of(const slot& target) const;

  dispatch_rules rules_;
  dispatch_effects* effects_;
  credit credit_;
  routing routing_;
  std::map<topic_partition, slot> slots_;
  priority_scheduler scheduler_;
  std::vector<level> levels_;
  std::optional<std::size_t> awaited_level_; ///< The other levels wait for this one's records.
  std::size_t bytes_ = 0;
  std::size_t paused_ = 0;
  std::uint64_t pauses_ = 0;
  std::uint64_t openings_ = 0;
  instant next_balance_;
  pause_rules pause_rules_;
  std::shared_ptr<rate_limit> limit_;
  instant limited_until_;
  bool holds_all_ = false;
  std::size_t max_done_bits_ = 0;
  std::map<receiver_id, std::set<std::string>> pools_; ///< For each, the topics of which it has enough.
  instant next_collection_ = never;                    ///< `never` until there has been a pool.
  std::map<topic_partition, resume_point> replays_;
  std::set<topic_partition> suspects_; ///< The partitions whose queues may have suspects.
  std::set<topic_partition> overdue_;  ///< The partitions whose receivers still have a late batch.
};

template <class Action>
void dispatcher::change(const topic_partition& source, Action action) {
  const auto found = slots_.find(source);
  if (found == slots_.end())
    return;
  auto& target = found->second;
  const auto before = target.records.charged_bytes();
  action(target);
  follow_move(target);
  auto& home = levels_[target.level];
  const auto after = target.records.charged_bytes();
  bytes_ = bytes_ - before + after;
  home.bytes = home.bytes - before + after;
  if (!target.is_listed && target.records.has_unsent()) {
    target.is_listed = true;
    home.waiting.push_back(&target);
  }
}

template <class Action>
void dispatcher::settle(const topic_partition& source, Action action) {
  change(source, [&](slot& target) {
    effects_->settled(source, action(target.records));
    if (target.records.has_suspects())
      suspects_.insert(source);
  });
  if (const auto found = slots_.find(source); found != slots_.end() && found->second.state != phase::draining)
    if (const auto range = std::exchange(found->second.next_replay, std::nullopt))
      replay(source, range->first, range->second);
}

} // namespace weir::detail
