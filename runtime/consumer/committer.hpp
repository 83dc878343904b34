// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/poller_context.hpp>

namespace weir::detail {

/// A region's commits serve only to show its lag, so nothing waits long for one.
inline constexpr milliseconds region_commit_patience{2000};

/// Commits a poller's offsets: by period, by count, on request, and ahead of at-most-once delivery.
/// One commit is under way at a time, so they cannot overtake each other.
class committer {
public:
  /// `on_vanished` is told of a partition whose commit Kafka no longer has, and must `forget` it.
  committer(poller_context& context, std::function<void(const topic_partition&)> on_vanished);

  /// Outside a region, the partition must be open in the flow until it is forgotten.
  void track(const topic_partition& source, stored_commit current);

  /// If some of what is done in it is not committed, the open requests will fail.
  void forget(const topic_partition& source);

  /// In a region, checkpoints are what is committed, unless a transaction has done that.
  void note_checkpoint(const commit_map& commits);
  [[nodiscard]] offset checkpointed(const topic_partition& source) const;

  void count(std::size_t acknowledged) { counted_ += acknowledged; }

  /// Commits what is done by now, trying again until the deadline.
  void request(instant deadline, completion then) { waiters_.push_back({deadline, std::move(then)}); }

  /// Looks for vanished commits soon, even if no commit is due.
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

  struct round {
    commit_map commits;
    partition_list checked; ///< Those that are known to have had a commit.
    std::uint64_t as_of = 0;
    bool is_awaited = false; ///< By a handover or a request.
    bool moves = false;      ///< It changes some offset.
    instant begun{};
    cancel_flag cancelled = std::make_shared<std::atomic<bool>>(false);
  };

  struct round_result {
    partition_list vanished;
    expected<void> outcome;
  };

  static round_result perform(const kafka::cluster& cluster, round work);
  [[nodiscard]] stored_commit target(const topic_partition& source, const stored_commit& stored) const;
  [[nodiscard]] commit_map targets(bool changed_only) const;
  [[nodiscard]] error report_uncommitted() const;
  void begin_if_due();
  void finish(const round& work, const round_result& result);
  void answer_waiters(const std::function<bool(const waiter&)>& which, const expected<void>& outcome);

  poller_context* context_;
  std::function<void(const topic_partition&)> on_vanished_;
  commit_map stored_;
  commit_map checkpointed_;
  bool is_checkpoint_new_ = false;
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
