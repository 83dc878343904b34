// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "flags.hpp"

#include <weir/config/detail/time_or_age.hpp>

namespace weir::cli {

/// Adds a flag for an age or a time.
inline CLI::Option* add_time(CLI::App& app, const std::string& flag, const std::string& help,
                             std::function<void(timestamp)> take) {
  const auto parse = [flag, take = std::move(take)](const std::string& text) {
    take(or_throw(flag, detail::parse_time_or_age(text)));
  };
  return app.add_option_function<std::string>(flag, parse, help)->type_name("<an age or a time>");
}

} // namespace weir::cli
