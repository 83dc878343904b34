// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "command_line.hpp"
#include "stop_watch.hpp"

namespace weir::cli {

/// Sends the lines of standard input until it ends, a line fails, or `watch` has a signal. It succeeds only if Kafka
/// has confirmed all of the input.
expected<void> send_lines(const produce_command& command, const producer& target, stop_watch& watch);

} // namespace weir::cli
