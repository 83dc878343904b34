// SPDX-License-Identifier: Apache-2.0
#pragma once

/// Declares each command's flags. Parsing them fills in the command, which must outlive `app`.
#include "command_line.hpp"

#include <CLI/CLI.hpp>

namespace weir::cli {

void add_flags(CLI::App& app, consume_command& consume);
void add_flags(CLI::App& app, produce_command& produce);
void add_flags(CLI::App& app, redrive_command& redrive);
void add_flags(CLI::App& app, checkpoints_command& command);
void add_flags(CLI::App& app, ctl_command& ctl);
void add_flags(CLI::App& app, top_command& top);

/// The flags that both ends of a control connection have.
void add_tls_flags(CLI::App& app, std::optional<tls_files>& tls);

} // namespace weir::cli
