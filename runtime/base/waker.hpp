// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

namespace weir::detail {

/// Lets any thread ask a poller for a turn. Rings between two turns count as one.
class waker {
public:
  /// Sets what a ring does. Once an empty function is set, the old one is never called again.
  void connect(std::function<void()> wake) {
    const std::scoped_lock lock{mutex_};
    wake_ = std::move(wake);
    rung_ = false;
  }

  void wake_up() {
    if (rung_.exchange(true))
      return;
    const std::scoped_lock lock{mutex_};
    if (wake_)
      wake_();
  }

  /// Call this before looking for work, so that no ring is missed.
  void rearm() { rung_ = false; }

private:
  std::atomic<bool> rung_ = false;
  std::mutex mutex_;
  std::function<void()> wake_;
};

} // namespace weir::detail
