// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>

/// Numbers for people at a terminal.
namespace weir::cli {

/// Formats a number such as `950` or `12.3k`. A negative one is unknown, and becomes `-`.
inline std::string short_number(double value) {
  if (value < 999.5)
    return value < 0 ? "-" : fmt::format("{:.0f}", value);
  std::string_view units = "kMGTPE";
  value /= 1000;
  for (; value >= 999.95 && units.size() > 1; units.remove_prefix(1))
    value /= 1000;
  return fmt::format("{:.1f}{}", value, units.front());
}

/// Draws a bar of `cells` characters. Any share above 0 fills at least one of them.
inline std::string bar(double share, int cells) {
  const auto filled = share > 0 ? std::ceil(std::min(share, 1.0) * cells) : 0;
  std::string text;
  for (int cell = 0; cell < cells; ++cell)
    text += cell < filled ? "█" : "░";
  return text;
}

} // namespace weir::cli
