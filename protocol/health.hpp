// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weir {

/// How a consumer is doing, from the best to the worst.
enum class health_state : std::uint8_t {
  idle,                ///< There is nothing to do.
  working,             ///< Records move.
  held_back,           ///< A slow receiver, a retry, a pause or the rate limit delays records.
  starting,            ///< It joins its group, waits for its first receiver, or replaces a poller.
  waiting_for_brokers, ///< Kafka serves none of the partitions that could move.
  ended,               ///< It was told to stop, or has read to the end.
  stuck,               ///< It has failed, or a partition has been stalled for too long.
};

/// Gives the state's name.
std::string_view to_string(health_state state);

/// A consumer's health, as a `monitor` judges it.
struct health {
  health_state state = health_state::starting; ///< How the consumer is doing.
  std::string detail{};                        ///< The cause behind `state`, where there is more to say.

  /// Whether the consumer is not stuck. `/healthz` reports this.
  [[nodiscard]] bool is_live() const { return state != health_state::stuck; }
  /// Whether the consumer is idle, working or held back. `/readyz` reports this.
  [[nodiscard]] bool is_ready() const { return state <= health_state::held_back; }
};

} // namespace weir
