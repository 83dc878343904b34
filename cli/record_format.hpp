// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <vector>

namespace weir::cli {

/// Literal text, and then one of kcat's letters.
struct format_part {
  std::string text{};
  char letter = '\0'; ///< The last part has none.
};

using record_format = std::vector<format_part>;

/// Reads a format string such as `%p %o %s\n`. Fails for an unknown letter or escape.
expected<record_format> parse_record_format(std::string_view text);

} // namespace weir::cli
