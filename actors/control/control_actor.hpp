// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/exit_status.hpp>
#include <weir/protocol/type_ids.hpp>
#include <weir/runtime/consumer/poller_parts.hpp>

#include <future>

namespace weir::detail {

/// Spawns the control actor and its pollers. It answers every request, typed or JSON, and ends after the last poller.
/// `ending` is fulfilled before anyone is told.
caf::actor spawn_control(caf::actor_system& system, std::vector<poller_parts> pollers,
                         std::shared_future<exit_status>& ending);

} // namespace weir::detail
