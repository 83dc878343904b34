// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/batch_wrapper.hpp>
#include <weir/protocol/status.hpp>

namespace weir::detail {

/// Adds receivers to a consumer. The control actor passes it on to each poller.
struct attach_receivers {
  std::vector<caf::actor> receivers;
  batch_wrapper wrap;
};

/// From a pool or a resequencer to the poller or the earlier stage that sends it batches.
struct stage_report {
  bool wants_more = false; ///< The stage has room for more batches, however many it has not answered.
  std::string problem;     ///< Why the stage does not go on, or an empty string.
  std::map<topic_partition, std::string> retries{}; ///< For each partition, why a record is being tried again.
  consumer_gauges worker_gauges{};                  ///< The stage's workers and nodes, and those of the pools after it.
};

} // namespace weir::detail
