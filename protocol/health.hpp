// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weir {

/// From the best to the worst.
enum class health_state : std::uint8_t {
  idle,                ///< There is nothing to do.
  working,             ///< Records move.
  held_back,           ///< By a slow receiver, a retry, a pause or the rate limit.
  starting,            ///< It joins its group, waits for its first receiver, or replaces a poller.
  waiting_for_brokers, ///< Kafka serves none of the partitions that could move.
  ended,               ///< It was told to stop, or has read to the end.
  stuck,               ///< It has failed, or a partition has been stalled for too long.
};

std::string_view to_string(health_state state);

struct health {
  health_state state = health_state::starting;
  std::string detail{};

  [[nodiscard]] bool is_live() const { return state != health_state::stuck; }
  [[nodiscard]] bool is_ready() const { return state <= health_state::held_back; }
};

} // namespace weir
