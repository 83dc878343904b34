// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/type_ids.hpp>

#include <caf/stateful_actor.hpp>

namespace weir::detail {

/// CAF's two versions construct an actor's state differently, but both destroy it when the actor ends.
template <class State>
struct state_holder {
  std::optional<State> state;
};

/// Spawns an actor whose state is a `State{self, arguments...}`, and whose behaviour is its `make_behavior()`.
template <class State, caf::spawn_options Placement = caf::detached, class... Arguments>
caf::actor spawn_actor(caf::actor_system& system, Arguments... arguments) {
  seam::close_broker_at_end(system);
  return system.spawn<Placement>([given = std::make_shared<std::tuple<Arguments...>>(std::move(arguments)...)](
                                     caf::stateful_actor<state_holder<State>>* self) {
    auto& state = seam::state_of(self).state;
    seam::refuse_others(self);
    return std::apply([&](auto&... each) { return state.emplace(self, std::move(each)...).make_behavior(); }, *given);
  });
}

} // namespace weir::detail
