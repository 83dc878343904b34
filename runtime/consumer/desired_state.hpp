// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/dispatch/pause_rules.hpp>
#include <weir/runtime/dispatch/rate_limit.hpp>
#include <weir/runtime/offsets/start_plan.hpp>
#include <weir/runtime/region/source_traffic.hpp>

namespace weir::detail {

struct region_plan;

/// All that options and commands have told the pollers to do. A poller that is started anew needs nothing else.
struct desired_state {
  std::shared_ptr<const settings> options;
  std::shared_ptr<start_plan> plan;
  pause_rules paused{};
  std::shared_ptr<rate_limit> limit{};         ///< Null if there is none.
  std::shared_ptr<const region_plan> region{}; ///< Null outside a region.
};

/// A seek or, with `until`, a replay.
struct partition_seek {
  offset from;
  std::optional<offset> until{};
};

/// A command, checked so far that no poller can refuse it.
struct desired_state_change {
  desired_state next;
  std::map<topic_partition, partition_seek> seeks{};
  std::optional<source_events::region_request> region_request{}; ///< For each poller's region.
  std::optional<skip_request> skip{};
};

/// The partitions that a poller holds, as it reports them before a seek and after a change. From the first report until
/// the change, it defers rebalance events, so that the list cannot go stale.
struct assignment_snapshot {
  std::set<topic_partition> held; ///< Open, and not being revoked.
  bool is_settled = true;         ///< No partition is about to come or go.
  expected<void> outcome{};       ///< Whether a region has stored the change.
};

} // namespace weir::detail
