// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/receipt.hpp>
#include <weir/runtime/time.hpp>

#include <functional>

namespace weir::detail {

/// The options that govern one poller's flow of records.
struct flow_rules {
  std::size_t budget = 0;
  std::size_t batch_size = 0;
  std::size_t batch_bytes = 0;
  std::size_t max_in_flight = 0;
  milliseconds batch_wait{};
  milliseconds ack_timeout{};
  milliseconds retry_backoff{};
  bool broadcast = false;
  bool at_most_once = false;
  receipt::policy policy{}; ///< Without `drops_failed`, which follows from `at_most_once`.

  /// Each call gives a greater epoch than all before.
  std::function<epoch()> next_epoch;
};

} // namespace weir::detail
