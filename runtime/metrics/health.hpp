// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/protocol/status.hpp>

#include <optional>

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

namespace detail {

/// Tells one consumer's health from a series of its statuses.
class health_judge {
public:
  using clock = std::chrono::steady_clock;

  explicit health_judge(std::chrono::milliseconds stuck_after) : stuck_after_{stuck_after} {}

  health judge(const consumer_status& status, clock::time_point now);

  /// The consumer has not given its status.
  health judge_silence(clock::time_point now);

private:
  struct stall {
    offset at;
    clock::time_point since;
  };

  std::chrono::milliseconds stuck_after_;
  std::map<topic_partition, stall> stalls_;
  std::optional<clock::time_point> silent_since_;
  health last_;
};

} // namespace detail

} // namespace weir
