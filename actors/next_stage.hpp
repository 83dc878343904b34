// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/errand.hpp>

#include <deque>

namespace weir::detail {

/// Hands a stage's output to the actor after it, and answers for each batch as that actor does.
class next_stage {
public:
  /// `after_reply` runs whenever `news` may have changed.
  next_stage(caf::event_based_actor* self, std::string owner, milliseconds timeout, std::function<void()> after_reply)
      : self_{self}, owner_{std::move(owner)}, timeout_{timeout}, after_reply_{std::move(after_reply)} {}

  /// Takes the next stage from an errand, or its news if it is one of Weir's. Ignores other errands.
  void follow(const errand_message& message);
  void hand_on(packed_batch derived, completion reply);
  /// Sends what waits. With no actor, it gives up the batches that their poller wants back. Returns whether any are
  /// left.
  bool flush();

  /// Whether it has room, and what holds it up.
  [[nodiscard]] pool_news news() const;

private:
  void attach(const caf::actor& next, batch_wrapper wrap);

  caf::event_based_actor* self_;
  std::string owner_; ///< What messages call the stage.
  milliseconds timeout_;
  std::function<void()> after_reply_;
  caf::actor next_;
  batch_wrapper wrap_;
  std::optional<pool_news> heard_;
  std::deque<std::pair<packed_batch, completion>> waiting_;
  std::uint64_t sent_ = 0;
  std::uint64_t passed_ = 0; ///< The batches up to this one have left its mailbox.
};

} // namespace weir::detail
