// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "command_line.hpp"

namespace weir::cli {

/// Which parts of a record `weir consume` reads through a schema registry.
struct registry_parts {
  bool key = false;
  bool value = false;
};

/// Adds an interceptor that replaces those parts by their JSON, so that the filters and all formats see that text.
expected<registry_parts> read_through_registry(const consume_command& command, consumer_options& options);

/// Takes the words "an interceptor" out of that interceptor's errors, since the user has set none.
std::string without_interceptor(std::string text);

/// Gives the JSON texts for which a `--key` stands: `ann` is a string, and `7` is a number or a string.
expected<std::vector<std::string>> json_keys_for(const std::string& given);

} // namespace weir::cli
