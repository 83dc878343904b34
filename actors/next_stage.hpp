// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/errand.hpp>
#include <weir/actors/owed_reply.hpp>

#include <deque>

namespace weir::detail {

/// Hands a pool's output to the actor after it, and answers for each batch as that actor does.
class next_stage {
public:
  /// `after_reply` runs whenever `news` may have changed.
  next_stage(caf::event_based_actor* self, milliseconds timeout, std::function<void()> after_reply)
      : self_{self}, timeout_{timeout}, after_reply_{std::move(after_reply)} {}

  void attach(const caf::actor& next, batch_wrapper wrap);
  /// The next stage is a pool too.
  void hear(pool_news news);
  void hand_on(packed_batch derived, std::shared_ptr<owed_reply> reply);
  /// Sends what waits. With no actor, it gives up the batches that their poller wants back. Returns whether any are
  /// left.
  bool flush();

  /// Whether it has room, and what holds it up.
  [[nodiscard]] pool_news news() const;

private:
  caf::event_based_actor* self_;
  milliseconds timeout_;
  std::function<void()> after_reply_;
  caf::actor next_;
  batch_wrapper wrap_;
  std::optional<pool_news> heard_;
  std::deque<std::pair<packed_batch, std::shared_ptr<owed_reply>>> waiting_;
  std::uint64_t sent_ = 0;
  std::uint64_t passed_ = 0; ///< The batches up to this one have left its mailbox.
};

} // namespace weir::detail
