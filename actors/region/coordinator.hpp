// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/steering.hpp>

#include <caf/fwd.hpp>

namespace weir::detail {

/// Spawns the detached coordinator of one poller's region. It takes `source_news` from the poller, and ends with it.
caf::actor spawn_coordinator(caf::actor_system& system, const steering& course, const caf::actor& poller);

} // namespace weir::detail
