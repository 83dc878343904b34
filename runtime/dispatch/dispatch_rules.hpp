// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/priorities.hpp>
#include <weir/protocol/codec.hpp>
#include <weir/protocol/detail/ack_state.hpp>
#include <weir/runtime/dispatch/retry_rules.hpp>

#include <functional>

namespace weir::detail {

/// The options that govern one poller's dispatcher.
struct dispatch_rules {
  std::size_t budget = 0; ///< For each level of priority.
  std::size_t batch_size = 0;
  std::size_t batch_bytes = 0;
  std::size_t max_in_flight = 0;
  milliseconds batch_wait{};
  milliseconds ack_timeout{};
  retry_rules retry{};
  bool broadcast = false;
  bool at_most_once = false;
  ack_state::policy policy{}; ///< Without `drops_failed`, which follows from `at_most_once`.

  /// Each call gives a greater epoch than all before.
  std::function<epoch()> next_epoch;

  topic_weights priorities{}; ///< Each topic is a level, in this order. Without any, all are on one level.
  bool is_strict = false;
  double least_share = 0;    ///< From 0 to 1.
  std::string consumer{};    ///< Tells a pool which pollers belong together.
  codec_hooks look_aheads{}; ///< Each must let a record pass before it is sent. They get `policy.codecs`.
  /// The receiver merges partitions, and so keeps the batches of some until others have come. Each partition may then
  /// have its share of `budget` in flight, which does not count against the budget, so that the awaited one is still
  /// fetched.
  bool is_merged = false;
};

} // namespace weir::detail
