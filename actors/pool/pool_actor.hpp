// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/pool_options.hpp>
#include <weir/protocol/detail/pool_work.hpp>
#include <weir/protocol/type_ids.hpp>

namespace weir::detail {

/// Spawns a detached pool. It takes a `packed_batch` as a request, sends `stage_report` to those that feed it, and
/// lives until a `stop_request`. `node_registry` may be null.
caf::actor spawn_pool_actor(caf::actor_system& system, const pool_options& options, pool_work work,
                            const caf::actor& node_registry);

} // namespace weir::detail
