// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "command_line.hpp"

namespace weir::cli {

/// Decides whether `weir consume` joins and commits, where it starts, and which records it prints, and puts that into
/// `options`. It refuses whatever could take records from a service by accident.
expected<void> choose_records(const consume_command& command, consumer_options& options);

/// Gives a property that is set, and not empty.
std::optional<effective_setting> find_setting(const configuration& described, std::string_view name);

} // namespace weir::cli
