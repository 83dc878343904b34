// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <chrono>
#include <functional>
#include <optional>
#include <variant>

namespace weir {

template <class Key, class Value>
class state_map;

template <class Value>
class state_list;

namespace detail {

template <class State>
struct stored_value_of : std::type_identity<State> {};
template <class Key, class Value>
struct stored_value_of<state_map<Key, Value>> : std::type_identity<Value> {};
template <class Value>
struct stored_value_of<state_list<Value>> : std::type_identity<Value> {};

/// What one entry of a state holds: the state, or the value of one element of a map or list.
template <class State>
using stored_value = typename stored_value_of<State>::type;

} // namespace detail

/// A stage of a region, and the type of its state.
template <class State = std::monostate>
struct stage {
  /// The name under which the state is stored. It takes up to 249 of a-z, A-Z, 0-9, `.`, `_` and `-`.
  std::string name;
  /// The version of `State` that is stored with it. Raise it when the members of `State` change.
  std::uint32_t version = 1;
  /// Reads one state that was stored under an earlier version; see `from_bytes`. For a `state_map` or `state_list`, it
  /// reads the value of one element. Several threads may call it at once, and more than once for the same state.
  std::function<expected<detail::stored_value<State>>(std::uint32_t version, std::string_view bytes)> migrate{};
  /// The number of the stage's actors on each node. They share the keys or, for state per partition, the
  /// partitions.
  std::uint32_t workers = 1;
  /// Whether the handler may block, so that each actor needs a thread of its own.
  bool blocks = false;
  /// Whether the stage runs on the nodes that have joined the region, and not on the consumer's node.
  bool is_remote = false;
  /// For `per_key` and `per_partition` of a `timed_stream`: a state is deleted once it has had no record for so long.
  /// Range: 1ms to `longest_duration`.
  std::optional<std::chrono::milliseconds> ttl{};
  /// Whether `ttl` runs on the wall clock, and not on event time.
  bool ttl_in_wall_time = false;
};

} // namespace weir
