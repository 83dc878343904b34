// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/status.hpp>

#include <set>

namespace weir::detail {

/// From a pool or a resequencer to the poller or the earlier stage that sends it batches.
struct stage_report {
  bool wants_more = false; ///< The stage has room for more batches, however many it has not answered.
  std::string problem;     ///< Why the stage does not go on, or an empty string.
  std::map<topic_partition, std::string> retries{}; ///< For each partition, why a record is being tried again.
  consumer_gauges worker_gauges{};                  ///< The stage's workers and nodes, and those of the pools after it.
  std::vector<node_status> nodes{};
  std::set<std::string> full_topics{}; ///< The priority topics of which it has enough, whatever `wants_more` says.
  bool lacks_workers = false;

  friend bool operator==(const stage_report&, const stage_report&) = default;
};

} // namespace weir::detail
