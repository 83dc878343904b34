// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/continuation.hpp>
#include <weir/actors/detail/receiver_messages.hpp>
#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/consumer/poller_report.hpp>

namespace weir::detail {

/// Sets the actor that is told of rebalances.
struct attach_listener {
  caf::actor listener;
};

/// Gives a restarted poller the consumer's receivers. They come in one message, so that a broadcast leaves none out.
struct restore_receivers {
  std::vector<attach_receivers> receivers;
  std::size_t missing_receivers = 0; ///< Receivers that have ended, and not been replaced.
};

/// Asks a poller for an `assignment_snapshot`. That is also its reply to a `desired_state_change`.
struct snapshot_request {};

/// Stops a poller that is being replaced. If its last commit fails, the new poller starts at its acknowledged offsets.
struct stop_for_replacement {};

using poller_ref = actor_ref<wake, continuation, source_command, stage_report, attach_receivers, attach_listener,
                             restore_receivers, snapshot_request, desired_state_change, stop_for_replacement,
                             commit_request, stop_request, status_request>;

/// Spawns a detached poller. It reports to `control`, and stops if `control` ends. Its exit reason is its outcome.
poller_ref spawn_poller(caf::actor_system& system, poller_parts parts, const actor_ref<poller_report>& control);

} // namespace weir::detail
