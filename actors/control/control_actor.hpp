// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/exit_status.hpp>
#include <weir/actors/poller/poller_actor.hpp>

#include <future>

namespace weir::detail {

template <class Command>
struct control_messages;

/// The control actor handles each alternative of `command`, and the other messages listed here.
template <class... Commands>
struct control_messages<std::variant<Commands...>> {
  using ref = actor_ref<wake, poller_report, attach_receivers, attach_listener, json_request, commit_request,
                        stop_request, status_request, brokers_request, state_query, Commands...>;
};

using control_ref = control_messages<command>::ref;

/// Spawns the control actor and its pollers. The control actor answers every request, typed or JSON, and ends after the
/// last poller. It sets `ending` before it answers a `stop_request` or quits.
control_ref spawn_control(caf::actor_system& system, std::vector<poller_parts> pollers,
                          std::shared_future<exit_status>& ending);

} // namespace weir::detail
