// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/poller_parts.hpp>

#include <caf/fwd.hpp>

namespace weir::detail {

/// Spawns a detached poller. It handles `commit_request`, `stop_request`, `status_request` and errands, reports to
/// `control`, and stops if `control` ends. Its exit reason is its outcome.
caf::actor spawn_poller(caf::actor_system& system, poller_parts parts, const caf::actor& control);

} // namespace weir::detail
