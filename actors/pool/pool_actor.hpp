// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/continuation.hpp>
#include <weir/actors/pool/next_stage.hpp>
#include <weir/config/pool_options.hpp>
#include <weir/protocol/detail/pool_work.hpp>

namespace weir::detail {

using pool_ref = stage_ref<continuation>;

/// Spawns a detached pool, which lives until a `stop_request`. It sends a `stage_report` to the actors that feed it.
/// `node_registry` may be null.
pool_ref spawn_pool_actor(caf::actor_system& system, const pool_options& options, pool_work work,
                          const caf::actor& node_registry);

} // namespace weir::detail
