// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/values.hpp>

#include <chrono>

/// \file
/// The windows of `timed_stream::per_window`, and those of joins. Each duration is at most `longest_duration`.

namespace weir {

/// Windows of a fixed size; see `tumbling` and `hopping`. Each has the times from its start to before its end.
struct time_windows {
  std::chrono::milliseconds size{};         ///< The length of each window. It is at least 1ms.
  std::chrono::milliseconds hop{};          ///< The time between two starts. It is from a 10,000th of `size` to `size`.
  std::chrono::milliseconds start_offset{}; ///< See `offset`.
  std::chrono::milliseconds grace_period{}; ///< See `grace`.

  /// Gives windows that stay open for so long after their end.
  [[nodiscard]] constexpr time_windows grace(std::chrono::milliseconds time) const {
    return {size, hop, start_offset, time};
  }
  /// Gives windows of which one starts so long after the beginning of 1970, which may be negative.
  [[nodiscard]] constexpr time_windows offset(std::chrono::milliseconds time) const {
    return {size, hop, time, grace_period};
  }
};

/// Windows that follow each other, so that each record is in one.
constexpr time_windows tumbling(std::chrono::milliseconds size) {
  return {size, size};
}

/// Windows that overlap, of which one starts every `hop`.
constexpr time_windows hopping(std::chrono::milliseconds size, std::chrono::milliseconds hop) {
  return {size, hop};
}

/// Windows that last for as long as a key's records keep coming; see `session`.
struct session_windows {
  std::chrono::milliseconds gap{};          ///< Records that are at most so far apart are in one session.
  std::chrono::milliseconds grace_period{}; ///< See `grace`.

  /// Gives sessions that take records which are up to so far behind the clock.
  [[nodiscard]] constexpr session_windows grace(std::chrono::milliseconds time) const { return {gap, time}; }
};

/// Sessions that end when their key has had no record for longer than `gap`.
constexpr session_windows session(std::chrono::milliseconds gap) {
  return {gap};
}

/// Which records of two streams match; see `within`.
struct join_window {
  std::chrono::milliseconds before{};       ///< The other stream's record may be so much earlier.
  std::chrono::milliseconds after{};        ///< The other stream's record may be so much later.
  std::chrono::milliseconds grace_period{}; ///< See `grace`.

  /// Gives a join that takes records which are up to so far behind the clock.
  [[nodiscard]] constexpr join_window grace(std::chrono::milliseconds time) const { return {before, after, time}; }
};

/// A record at `t` matches those of the other stream from `t - before` to `t + after`, both included.
constexpr join_window within(std::chrono::milliseconds before, std::chrono::milliseconds after) {
  return {before, after};
}

} // namespace weir
