// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/position.hpp>

namespace weir::detail {

/// Milliseconds since 1970. The bounds leave room to add any durations that the options allow.
using event_time = std::int64_t;

inline constexpr event_time no_time = -(event_time{1} << 60U);
inline constexpr event_time end_of_time = event_time{1} << 60U;

/// Whether a time is in the years 1 to 9999.
constexpr bool is_plausible(event_time time) {
  return time >= -62'135'596'800'000 && time < 253'402'300'800'000;
}

/// Whether a clock has been set. One that has not may have had durations added or subtracted.
constexpr bool is_set(event_time clock) {
  return clock > no_time / 2;
}

constexpr event_time to_event_time(timestamp time) {
  return time.time_since_epoch().count();
}

constexpr timestamp to_timestamp(event_time time) {
  return timestamp{std::chrono::milliseconds{time}};
}

/// Gives `2026-01-31T12:00:00.250Z`, or the number if the time is not plausible.
std::string format_event_time(event_time time);

} // namespace weir::detail
