// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>
#include <condition_variable>
#include <stop_token>

namespace weir::detail {

/// Waits for `period` and calls `action`, again and again. A stop request ends the wait at once.
void repeat_until_stopped(const std::stop_token& stop, std::chrono::milliseconds period, const auto& action) {
  std::mutex mutex;
  std::condition_variable_any never_notified;
  for (std::unique_lock lock{mutex};
       !never_notified.wait_for(lock, stop, period, [&] { return stop.stop_requested(); });)
    action();
}

} // namespace weir::detail
