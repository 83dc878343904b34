// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "command_line.hpp"

/// Each `run` carries out one subcommand of `weir`, and lies in the file of that name.
namespace weir::cli {

expected<void> run(const consume_command& command);
expected<void> run(produce_command command);
expected<void> run(const redrive_command& command);
expected<void> run(const dead_letters_command& command); ///< In redrive.cpp.
expected<void> run(const checkpoints_command& command);
expected<void> run(const ctl_command& command);
expected<void> run(const top_command& command);
expected<void> run(const check_command& command);
expected<void> run(const brokers_command& command); ///< In check.cpp.
expected<void> run(const demo_command& command);

/// Runs the last part of `weir demo`, in which an actor of a region crashes. `options` read the orders to their end.
expected<void> show_crash(caf::actor_system& system, consumer_options options);

} // namespace weir::cli
