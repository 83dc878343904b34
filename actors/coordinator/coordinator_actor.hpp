// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/continuation.hpp>
#include <weir/runtime/consumer/desired_state.hpp>

namespace weir::detail {

using coordinator_ref = actor_ref<wake, continuation, source_event>;

/// Spawns the detached coordinator of one poller's region. It ends when the poller does.
coordinator_ref spawn_coordinator(caf::actor_system& system, const desired_state& desired,
                                  const actor_ref<source_command>& poller);

} // namespace weir::detail
