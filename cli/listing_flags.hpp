// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "listing.hpp"

#include <CLI/CLI.hpp>

namespace weir::cli {

/// Adds `--format`, which each command with a listing has.
inline CLI::Option* add_format_flag(CLI::App& app, listing_format& format) {
  const auto take = [&format](const std::string& name) {
    format = name == "json" ? listing_format::json : listing_format::table;
  };
  return app.add_option_function<std::string>("--format", take, "A table (the default), or one JSON object a line.")
      ->check(CLI::IsMember{std::vector<std::string>{"table", "json"}});
}

} // namespace weir::cli
