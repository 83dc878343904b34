// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/protocol/health.hpp>
#include <weir/protocol/status.hpp>

#include <optional>

namespace weir::detail {

/// Tells one consumer's health from a series of its statuses.
class health_judge {
public:
  using clock = std::chrono::steady_clock;

  explicit health_judge(std::chrono::milliseconds stuck_after) : stuck_after_{stuck_after} {}

  /// Returns the health that a new status shows, given the earlier ones.
  health judge(const consumer_status& status, clock::time_point now);

  /// Returns the health of a consumer that has not answered the request for its status.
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

} // namespace weir::detail
