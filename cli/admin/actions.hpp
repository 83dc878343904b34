// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "arguments.hpp"

/// What the actions of `weir groups` and `weir topics` share, and those that have a file of their own.
namespace weir::cli {

/// Settles the options as for any other command but without plugins, and passes `act` an admin that uses them.
expected<void> with_admin(const consumer_options& options,
                          const std::function<expected<void>(detail::kafka::admin&)>& act);

/// Gives `1 member` or `2 members`.
std::string count_of(std::int64_t count, std::string_view noun);

/// Writes a warning to standard error.
void warn(std::string_view line);

expected<void> describe_group(detail::kafka::admin& admin, const groups_command& command);
expected<void> reset_group(detail::kafka::admin& admin, const groups_command& command);

} // namespace weir::cli
