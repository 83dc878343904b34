// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "command_line.hpp"

namespace weir::cli {

expected<void> run(const demo_command& command);

/// The last scene. `options` read the orders to their end.
expected<void> show_crash(caf::actor_system& system, consumer_options options);

} // namespace weir::cli
