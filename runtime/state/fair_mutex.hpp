// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <mutex>
#include <shared_mutex>

namespace weir::detail {

/// A shared mutex whose readers wait behind a writer. With glibc's, readers that overlap keep a writer out for ever.
class fair_mutex {
public:
  void lock() {
    const std::scoped_lock turn{queue_};
    mutex_.lock();
  }

  void lock_shared() {
    const std::scoped_lock turn{queue_};
    mutex_.lock_shared();
  }

  void unlock() { mutex_.unlock(); }
  void unlock_shared() { mutex_.unlock_shared(); }

private:
  std::mutex queue_;
  std::shared_mutex mutex_;
};

} // namespace weir::detail
