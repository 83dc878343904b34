// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/values.hpp>

#include <algorithm>
#include <chrono>

namespace weir::detail {

using std::chrono::milliseconds;

/// State machines take the time as an argument, and never read a clock.
using instant = std::chrono::steady_clock::time_point;

inline constexpr instant never = instant::max();

/// A duration that is longer than any wait.
inline constexpr milliseconds forever = longest_duration;

inline std::uint64_t micros_between(instant from, instant to) {
  return static_cast<std::uint64_t>(std::chrono::duration_cast<std::chrono::microseconds>(to - from).count());
}

inline instant deadline_after(instant now, milliseconds timeout) {
  return now + std::clamp<milliseconds>(timeout, {}, forever);
}

} // namespace weir::detail
