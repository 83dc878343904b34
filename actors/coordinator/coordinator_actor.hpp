// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/desired_state.hpp>

#include <caf/fwd.hpp>

namespace weir::detail {

/// Spawns the detached coordinator of one poller's region. It takes `source_event` from the poller, and ends with it.
caf::actor spawn_coordinator(caf::actor_system& system, const desired_state& desired, const caf::actor& poller);

} // namespace weir::detail
