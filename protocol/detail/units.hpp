// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace weir::detail {

/// A unit of time or size, and its multiple of the smallest one.
struct unit {
  std::string_view name;
  std::int64_t factor;
};

// In each list, the first unit that divides a value is the one that it is printed in.
inline constexpr std::array<unit, 6> time_units{
    {{"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}, {"min", 60'000}}};
inline constexpr std::array<unit, 11> size_units{{{"GiB", 1 << 30},
                                                  {"MiB", 1 << 20},
                                                  {"KiB", 1 << 10},
                                                  {"B", 1},
                                                  {"", 1},
                                                  {"G", 1 << 30},
                                                  {"M", 1 << 20},
                                                  {"K", 1 << 10},
                                                  {"GB", 1'000'000'000},
                                                  {"MB", 1'000'000},
                                                  {"kB", 1000}}};

} // namespace weir::detail
