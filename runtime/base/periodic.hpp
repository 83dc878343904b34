// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>
#include <condition_variable>
#include <stop_token>

namespace weir::detail {

/// Rests for `period` and calls `action`, again and again. A stop ends a rest at once.
void repeat_until_stopped(const std::stop_token& stop, std::chrono::milliseconds period, const auto& action) {
  std::mutex own;
  std::condition_variable_any never_told;
  for (std::unique_lock lock{own}; !never_told.wait_for(lock, stop, period, [&] { return stop.stop_requested(); });)
    action();
}

} // namespace weir::detail
