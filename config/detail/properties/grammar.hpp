// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <string_view>
#include <vector>

namespace weir::detail::loading {

/// A property as it was written.
struct entry {
  std::string name;
  std::string value;
  std::string origin;
};

/// Parses UTF-8 as `java.util.Properties` does, but keeps the order and the duplicates. An origin is `FILE:LINE`.
expected<std::vector<entry>> parse_properties(std::string_view text, std::string_view file);

} // namespace weir::detail::loading
