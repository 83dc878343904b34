// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/actor_ref.hpp>
#include <weir/runtime/base/time.hpp>
#include <weir/runtime/base/waker.hpp>

namespace weir::detail {

/// Sends an actor `wake` when another thread calls its `waker`, and when its next poll is due.
class wake_alarm {
public:
  wake_alarm(self_ref<wake> self, waker& wakeup) : self_{self}, wakeup_{&wakeup} {
    wakeup.connect([owner = self.weak_ref()] { owner.send(wake{}); });
  }

  /// Makes sure that the actor is woken by `next`. It may be woken earlier.
  void set(instant next) {
    const auto now = std::chrono::steady_clock::now();
    if (next <= now) {
      wakeup_->wake_up();
    } else if (next != never && (next < due_ || due_ <= now)) {
      // A timer keeps the actor alive until it fires, so none is set far ahead.
      due_ = std::min(next, now + milliseconds{200});
      self_.wake_after(due_ - now);
    }
  }

private:
  self_ref<wake> self_;
  waker* wakeup_;
  instant due_;
};

} // namespace weir::detail
