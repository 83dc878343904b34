// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>

namespace weir::detail {

using std::chrono::milliseconds;

/// State machines take the time as an argument, and never read a clock.
using instant = std::chrono::steady_clock::time_point;

inline constexpr instant never = instant::max();

/// Longer than any wait, and far from overflowing the clock.
inline constexpr milliseconds ages = std::chrono::days{3650};

} // namespace weir::detail
