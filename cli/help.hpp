// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "manual/manual.hpp"

#include <CLI/CLI.hpp>

namespace weir::cli {

/// Gives all that `app` and its subcommands declare, with their examples.
command_help declared_help(const CLI::App& app, const std::string& path = "weir");

/// The command that the parsed arguments name, such as `weir groups reset`.
std::string chosen_command(const CLI::App& app);

} // namespace weir::cli
