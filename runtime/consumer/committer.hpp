// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/commit_permit.hpp>
#include <weir/runtime/consumer/poller_context.hpp>

namespace weir::detail {

/// Commits a poller's offsets: by period, by count, on request, and ahead of at-most-once delivery. It works in rounds,
/// each of which reads the commits back and then writes them. One round is under way at a time, so commits cannot
/// overtake each other. Without a group, they go only into the plan's history.
class committer {
public:
  /// Called when a round finds that Kafka does not have a partition's last commit. That round does not commit the
  /// partition.
  struct mismatch_handlers {
    /// Kafka has no commit. Each round calls this again, until `note_expired` or `forget`.
    std::function<void(const topic_partition&)> on_missing;

    /// Kafka has another program's commit, at which the partition must be opened again.
    std::function<void(const topic_partition&, offset)> on_foreign;
  };

  /// Commits run on `thread`. A thread of their own keeps them in order, and ahead of slow lookups.
  committer(poller_context& context, side_thread& thread, mismatch_handlers handlers);

  /// Begins to commit a partition. The policy must be able to give its `commit_target` until it is forgotten.
  void track(const topic_partition& source, stored_commit current);

  /// Stops committing a partition. If some of its finished records are not committed, the open requests will fail.
  void forget(const topic_partition& source);

  /// Cancels the round under way if it commits any of these partitions. Returns false if that comes too late.
  bool cancel_commit(const partition_list& sources);
  /// A missing commit had only expired, so it is made again.
  void note_expired(const topic_partition& source);

  /// Forces a commit of the partition, which overwrites another program's commit instead of adopting it. With `lasts`,
  /// no commit is forced, but all later ones overwrite.
  void overrule_foreign(const topic_partition& source, bool lasts = false);

  /// Kafka may not have the partition's last commit, so it is made again even if its offset is the same.
  void mark_unconfirmed(const topic_partition& source) { unconfirmed_.try_emplace(source, committed(source)); }

  /// Records that Kafka has this commit of a tracked partition.
  void note_stored(const topic_partition& source, const stored_commit& stored);

  /// Sends no commits from now on, because transactions make them. `note_stored` reports those.
  void disable() { is_disabled_ = true; }

  /// Commits the changed offsets in the next step, without waiting for the period.
  void commit_soon() { is_commit_due_ = true; }

  void count(std::size_t acknowledged) { counted_ += acknowledged; }

  /// Commits what is done by now, trying again until the deadline.
  void request(instant deadline, completion then) { waiters_.push_back({deadline, std::move(then)}); }

  /// Reads the commits back soon, even if none is due.
  void verify() { is_check_due_ = true; }

  /// Returns when the next step is due.
  instant step();

  [[nodiscard]] offset committed(const topic_partition& source) const;

  /// Why the last commit failed, or an empty string.
  [[nodiscard]] const std::string& problem() const { return problem_; }

private:
  struct waiter {
    instant deadline;
    completion then;
    bool is_covered = false; ///< The round under way began after the request.
    expected<void> outcome{};
  };

  /// The offsets that Kafka may have from this consumer.
  struct expectation {
    offset stored;
    offset tried;
    bool yields = false;       ///< Another program's commit is adopted, not overwritten.
    bool has_done_set = false; ///< Then such a commit asks for records again even at the same offset.
  };

  struct round {
    commit_map commits;
    std::map<topic_partition, expectation> checked; ///< The partitions that have had a commit.
    std::uint64_t as_of = 0;
    bool is_awaited = false; ///< A revocation or a request waits for the round.
    bool moves = false;      ///< The round changes some offset.
    instant begun{};
    std::shared_ptr<commit_permit> permit = std::make_shared<commit_permit>();
  };

  struct round_result {
    std::set<topic_partition> seen; ///< The partitions for which Kafka has a commit.
    std::set<topic_partition> missing;
    offset_map foreign;
    commit_map confirmed;
    expected<void> outcome;
  };

  static round_result perform(const kafka::cluster& cluster, const round& work);
  static expected<void> perform_for(const kafka::cluster& cluster, const round& work,
                                    const std::set<std::string>& topics, round_result& result);
  [[nodiscard]] bool is_stored(const topic_partition& source, const stored_commit& wanted) const;
  [[nodiscard]] commit_map targets(bool changed_only) const;
  [[nodiscard]] error report_uncommitted() const;
  void begin_if_due();
  void begin(round work);
  void finish(const round& work, const round_result& result);
  void note_confirmed(const round& work, const commit_map& confirmed);
  void note_mismatches(const round_result& result);
  void note_failure(const round& work, const error& reason);
  void answer_waiters(const std::function<bool(const waiter&)>& which, const expected<void>& outcome);

  poller_context* context_;
  side_thread* thread_;
  mismatch_handlers handlers_;
  commit_map stored_; ///< Each partition's last commit that Kafka confirmed.
  /// For each partition where Kafka may have something other than `stored_`, the last offset that was tried. An entry
  /// outlasts `forget`, since a commit that is under way then may land after the partition has been started again.
  offset_map unconfirmed_;
  std::map<topic_partition, bool> overruling_; ///< See `overrule_foreign`. The value is its `lasts`.
  bool is_disabled_ = false;
  bool is_commit_due_ = false;
  std::vector<waiter> waiters_;
  std::optional<round> current_;
  std::size_t counted_ = 0;
  bool is_check_due_ = false;
  instant next_periodic_;
  instant retry_at_;
  std::string problem_;
  std::string warned_of_;
};

} // namespace weir::detail
