// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/dispatch/dispatch_rules.hpp>
#include <weir/runtime/dispatch/reply_deadlines.hpp>

#include <deque>
#include <optional>
#include <set>

namespace weir::detail {

enum class receiver_id : std::uint64_t {};

/// A batch that a receiver has not answered.
struct in_flight_batch {
  receiver_id receiver{};
  topic_partition source;
  weir::epoch epoch{};
  std::uint64_t sequence = 0;
  instant sent;
};

struct released_batch : in_flight_batch {
  std::shared_ptr<batch_progress> progress;
  bool was_alone = false; ///< The batch was a suspect, and its receiver had no other.
};

/// Limits the batches that each receiver has in flight. That keeps its mailbox short, so that a drain is quick.
///
/// A batch counts against its receiver until that batch or a later one is answered. Once overtaken, it has left the
/// mailbox and waits behind a promise, and must not keep other partitions from the same actor.
///
/// A suspect is a batch that a receiver held, perhaps among others, when it ended. It goes out alone, so that another
/// end shows whether it is the cause. The other partitions wait for that, but for no longer than `ack_timeout` before
/// it is sent, and as long after.
class credit {
public:
  explicit credit(const dispatch_rules& rules) : rules_{&rules} {}

  /// Whether a partition with `in_flight` unanswered batches may send another.
  [[nodiscard]] bool has_room(receiver_id receiver, std::size_t in_flight, bool is_suspect) const;

  /// Keeps other batches from these receivers, because a suspect is ready for each. It replaces the previous set.
  void reserve(const std::set<receiver_id>& wanted, instant now);

  /// Whether the receiver has nothing to do, or has been silent for so long that it may only be holding promises.
  [[nodiscard]] bool may_be_idle(receiver_id receiver, instant now) const;

  /// The receiver is a pool, which keeps its own deadlines, and may hold any number of a partition's batches. With
  /// `wants_more`, the batches that it has no longer count against it.
  void note_pool(receiver_id pool, bool wants_more);

  /// The receiver holds this batch for later, as a pool does, and has room for more.
  void make_room(request_id held);

  /// Counts a batch against its receiver, and gives the id of the request.
  request_id acquire(in_flight_batch next, std::shared_ptr<batch_progress> progress, bool is_suspect);

  /// Ends a request. Gives nothing if it was released before.
  std::optional<released_batch> release(request_id answered, instant now);

  /// Gives the late batches, or nothing if the last check was only a moment ago. The caller releases those that have
  /// expired.
  std::optional<std::vector<reply_deadlines::late_batch>> check(instant now);

  /// Releases the batches of a receiver that is gone.
  std::vector<released_batch> release_all(receiver_id receiver, instant now);

  [[nodiscard]] const std::map<request_id, in_flight_batch>& in_flight_batches() const { return in_flight_batches_; }

private:
  struct mailbox {
    std::deque<request_id> waiting;
    instant busy_since;
    bool is_pool = false;
    reply_deadlines open;
    std::optional<request_id> alone;
    instant reserved_until = never; ///< Unless this is `never`, a suspect waits for the receiver.

    void overtake(request_id taken);
  };

  released_batch close(std::map<request_id, in_flight_batch>::iterator entry, instant now);

  const dispatch_rules* rules_;
  std::map<request_id, in_flight_batch> in_flight_batches_;
  std::map<receiver_id, mailbox> mailboxes_;
  std::uint64_t issued_ = 0;
  instant now_; ///< The time of the last call of `check`.
  instant next_check_;
};

} // namespace weir::detail
