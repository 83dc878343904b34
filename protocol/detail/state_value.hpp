// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weir::detail {

/// The stored state of one key group of one stage.
struct state_value {
  std::uint32_t schema_version = 0;
  std::string bytes;

  friend bool operator==(const state_value&, const state_value&) = default;
};

/// What an error advises when stored state cannot be used.
inline constexpr std::string_view rebuild_advice =
    "the option rebuild, which reads the logs again from their beginning and repeats no output that the group has "
    "committed; the state then lacks what retention has deleted";

} // namespace weir::detail
