// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <fcntl.h>
#include <poll.h>

#include <chrono>

namespace weir::cli {

/// How long a wait for input or output lasts, before the caller looks whether it should stop.
inline constexpr std::chrono::milliseconds stop_check_interval{100};

/// Returns whether one of `poll`'s `events`, an error or a hang-up comes within `timeout`. Asio's `stream_descriptor`
/// is no substitute: it makes the descriptor non-blocking, also for the shell and all others who share it.
inline bool is_ready(int descriptor, short events, std::chrono::milliseconds timeout = {}) {
  pollfd wanted{descriptor, events, 0};
  return poll(&wanted, 1, static_cast<int>(timeout.count())) > 0;
}

inline bool is_closed(int descriptor) {
  return fcntl(descriptor, F_GETFD) == -1; // NOLINT(cppcoreguidelines-pro-type-vararg)
}

} // namespace weir::cli
