// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

namespace weir::detail {

/// Lets any thread wake a poller. All calls of `wake_up` before the next `rearm` count as one.
class waker {
public:
  /// Sets the function that `wake_up` calls. Once an empty function is set, the old one is never called again.
  void connect(std::function<void()> wake) {
    const std::scoped_lock lock{mutex_};
    wake_ = std::move(wake);
    is_pending_ = false;
  }

  void wake_up() {
    if (is_pending_.exchange(true))
      return;
    const std::scoped_lock lock{mutex_};
    if (wake_)
      wake_();
  }

  /// Call this before looking for work, so that no wake-up is missed.
  void rearm() { is_pending_ = false; }

private:
  std::atomic<bool> is_pending_ = false;
  std::mutex mutex_;
  std::function<void()> wake_;
};

} // namespace weir::detail
