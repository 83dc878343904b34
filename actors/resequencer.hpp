// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/linked_stage.hpp>
#include <weir/config/detail/sequence_rule.hpp>

namespace weir {
namespace detail {

expected<caf::actor> spawn_resequencer_actor(caf::actor_system& system, const resequence_options& options,
                                             sequence_rule rule, shared_guard guard);

} // namespace detail

/// Puts the records of all partitions that it reads into one order. Keep it until its consumer has ended. It must not
/// outlive its actor system.
///
/// The function chooses the mode. In batch mode it takes two records, and says whether the first goes before the
/// second. In stream mode it takes one, and gives its sequence number, or `std::nullopt` if it is malformed.
template <class Key, class Value>
class resequencer : public detail::linked_stage<Key, Value, Key, Value> {
public:
  /// See `spawn_resequencer`.
  template <class Function>
  static expected<resequencer> spawn(caf::actor_system& system, const resequence_options& options, Function function) {
    static_assert(detail::has_codec<Key> && detail::has_codec<Value>,
                  "specialise weir::codec for the type of the key or value");
    resequencer spawned;
    return detail::spawn_resequencer_actor(system, options, detail::make_sequence_rule<Key, Value>(std::move(function)),
                                           spawned.guard())
        .map([&spawned](const caf::actor& running) {
          spawned.adopt(running, true);
          return std::move(spawned);
        });
  }

private:
  resequencer() = default;
};

/// Checks the options, and starts a `resequencer`. Give it its input with `read`, and its next stage with `deliver_to`.
template <class Key, class Value, class Function>
expected<resequencer<Key, Value>> spawn_resequencer(caf::actor_system& system, const resequence_options& options,
                                                    Function function) {
  return resequencer<Key, Value>::spawn(system, options, std::move(function));
}

} // namespace weir
