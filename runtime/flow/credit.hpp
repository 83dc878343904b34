// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/flow/flow_rules.hpp>

#include <deque>
#include <optional>

namespace weir::detail {

enum class receiver_id : std::uint64_t {};

/// Names one sending of one batch to one receiver.
enum class ticket : std::uint64_t {};

/// A batch that a receiver has not answered.
struct loan {
  receiver_id receiver{};
  topic_partition source;
  weir::epoch epoch{};
  std::uint64_t sequence = 0;
  instant sent;
};

/// Keeps each receiver's mailbox short, so that a drain is quick and a deadline measures work rather than queueing.
///
/// A batch counts against its receiver until that batch or a later one is answered. Once overtaken, it has left the
/// mailbox and waits behind a promise, and must not keep other partitions from the same actor.
class credit {
public:
  explicit credit(const flow_rules& rules) : rules_{&rules} {}

  /// Whether a partition with `in_flight` unanswered batches may send another.
  [[nodiscard]] bool has_room(receiver_id receiver, std::size_t in_flight) const;

  /// Whether the receiver has nothing to do, or has been silent for so long that it may only be holding promises.
  [[nodiscard]] bool may_be_idle(receiver_id receiver, instant now) const;

  /// The receiver is a pool, which keeps its own deadlines, and may hold any number of a partition's batches. With
  /// `wants_more`, those that it has count no longer.
  void widen(receiver_id pool, bool wants_more);

  /// The receiver holds this batch for later, as a pool does, and has room for more.
  void make_room(ticket held);

  ticket lend(loan next);

  /// Gives nothing for a ticket that was repaid before.
  std::optional<loan> repay(ticket answered, instant now);

  /// Ends the loans that are past their deadline.
  std::vector<loan> expire(instant now);

  /// Ends the loans of a receiver that is gone.
  std::vector<loan> write_off(receiver_id receiver);

  [[nodiscard]] const std::map<ticket, loan>& loans() const { return loans_; }

private:
  struct mailbox {
    std::deque<ticket> waiting;
    instant busy_since;
    bool is_pool = false;

    void overtake(ticket taken);
  };

  loan close(std::map<ticket, loan>::iterator entry, instant now);

  const flow_rules* rules_;
  std::map<ticket, loan> loans_;
  std::map<receiver_id, mailbox> mailboxes_;
  std::uint64_t issued_ = 0;
  instant now_; ///< Of the last `expire`.
};

} // namespace weir::detail
