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

} // namespace weir::cli
