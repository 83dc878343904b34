// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "flags.hpp"

#include <weir/config/detail/time_or_age.hpp>

#include <spdlog/spdlog.h>

namespace weir::cli {

/// Adds a flag for an age or a time.
inline CLI::Option* add_time(CLI::App& app, const std::string& flag, const std::string& help,
                             std::function<void(timestamp)> take) {
  const auto parse = [flag, take = std::move(take)](const std::string& text) {
    const auto time = or_throw(flag, detail::parse_time_or_age(text));
    if (const auto count = parse_integer(text).value_or(0); count > 0 && count < 100'000'000'000)
      spdlog::warn("{} {} counts milliseconds since 1970, and so is decades ago; an age needs a unit, as in 20m", flag,
                   count);
    take(time);
  };
  return app.add_option_function<std::string>(flag, parse, help)->type_name("<an age or a time>");
}

} // namespace weir::cli
