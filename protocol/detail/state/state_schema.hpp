// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/entry_format.hpp>
#include <weir/protocol/detail/topology.hpp>
#include <weir/protocol/error.hpp>

namespace weir::detail {

/// What an error advises when stored state cannot be used.
inline constexpr std::string_view rebuild_advice =
    "the option rebuild, which reads the logs again from their beginning and repeats no output that the group has "
    "committed; the state then lacks what retention has deleted";

/// What a stage keeps for each key. The numbers are stored, so new ones go last.
enum class state_kind : std::uint8_t { value, map, list };

/// The type of a stage's state, as far as its bytes show it. `shape_inspector` says how the shapes are written.
struct state_type {
  std::uint32_t version = 0;
  state_kind kind = state_kind::value;
  std::string element_shape{}; ///< Of a map's keys, or a list's indexes.
  std::string shape{};         ///< Of a value. It is empty if it is not known.

  friend bool operator==(const state_type&, const state_type&) = default;
};

/// All that code without the C++ types needs to know of a stage's state.
struct state_schema {
  std::string stage;
  stage_scope scope = stage_scope::none;
  stage_id id{};
  state_type type{};
  std::string key_codec{}; ///< What `describe_type` calls the keys. It is empty if they have a decoder of their own.
  /// Tries to read a value of the present version. It is empty if the state is an actor's own bytes.
  std::function<expected<void>(std::string_view bytes)> check{};
  /// Turns a value of an earlier version into one of the present version. It may be empty.
  std::function<expected<std::string>(std::uint32_t version, std::string_view bytes)> migrate{};
  std::string topic{}; ///< In a region with time, the topic whose partitions have the state.

  /// Fails unless the stage can read state of that version.
  [[nodiscard]] expected<void> check_version(std::uint32_t version) const;

  /// Gives the bytes in the present version. If it has to migrate them, the result points into `migrated`.
  expected<std::string_view> in_present_version(std::uint32_t version, std::string_view bytes,
                                                std::string& migrated) const;

  /// The error for state that the stage cannot use.
  [[nodiscard]] error refusal(errc code, const std::string& why) const;
  /// The same, for bytes of the present version that do not fit the type.
  [[nodiscard]] error type_refusal(const std::string& why) const;
};

} // namespace weir::detail
