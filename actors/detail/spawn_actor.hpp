// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/actor_ref.hpp>

#include <caf/stateful_actor.hpp>

#include <cassert>

namespace weir::detail {

/// CAF's two versions construct an actor's state differently, but both destroy it when the actor ends.
template <class State>
struct state_holder {
  std::optional<State> state;
};

template <class State, class Message>
concept has_handler = requires(State& state, Message& message) { state.handle(message); };

/// Gives a tuple with CAF's handler for `Message`, or an empty one if the message comes inside a `local_message`.
template <class Message, class State>
auto direct_handler(State& state) {
  static_assert(has_handler<State, Message>, "an actor's state needs a public handle() for each message of its set");
  if constexpr (has_type_id<Message>)
    return std::tuple{[&state](Message& message) { return state.handle(message); }};
  else
    return std::tuple{};
}

/// Calls the handler for `Message` if `carrier` holds one, and returns whether it did.
template <class Message, class State>
bool try_handler([[maybe_unused]] State& state, [[maybe_unused]] const local_message& carrier) {
  if constexpr (!has_type_id<Message>) {
    if (auto* message = carrier.get_if<Message>()) {
      state.handle(*message);
      return true;
    }
  }
  return false;
}

/// Makes the behaviour that passes each message of the set to `state.handle`.
template <class State, class... Messages>
caf::behavior make_behavior(State& state, self_ref<Messages...> /*self*/) {
  const auto local_handler = [&state](const local_message& carrier) {
    [[maybe_unused]] const bool is_handled = (try_handler<Messages>(state, carrier) || ...);
    assert(is_handled || !carrier.content); // An empty one is from another node, and is ignored.
  };
  return std::apply([&local_handler](auto... direct) { return caf::behavior{local_handler, direct...}; },
                    std::tuple_cat(direct_handler<Messages>(state)...));
}

/// Spawns an actor with the message set of `Ref`, an `actor_ref`. Its state is a `State{self, arguments...}`, which has
/// a `handle` for each message. If the state has a `start()`, that runs before the first message.
///
/// A handler may move from its message. One for a message with a type id may return its reply; others use `owed_reply`.
template <class Ref, class State, caf::spawn_options Placement = caf::detached, class... Arguments>
Ref spawn_actor(caf::actor_system& system, Arguments... arguments) {
  seam::close_broker_at_end(system);
  return Ref{system.spawn<Placement>([given = std::make_shared<std::tuple<Arguments...>>(std::move(arguments)...)](
                                         caf::stateful_actor<state_holder<State>>* untyped) {
    const typename Ref::self_type self{untyped};
    auto& holder = seam::state_of(untyped).state;
    seam::refuse_others(self);
    auto& state = std::apply([&](auto&... each) -> State& { return holder.emplace(self, std::move(each)...); }, *given);
    if constexpr (requires { state.start(); })
      state.start();
    return make_behavior(state, self);
  })};
}

} // namespace weir::detail
