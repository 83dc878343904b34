// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <nlohmann/json.hpp>

namespace weir::detail {

/// The limits of a JSON text. `what` is the subject of the errors, such as `the command`, and `code` is theirs.
struct json_limits {
  const char* what;
  errc code;
  std::size_t bytes;
  std::size_t depth;
};

/// Refuses a text that is too long, is nested too deeply, or holds a NUL. It does not check the syntax.
expected<void> check_json_text(std::string_view text, const json_limits& limits);

/// Checks the limits, and parses the text. An error never quotes the text, which may hold a secret.
expected<nlohmann::json> parse_json_text(std::string_view text, const json_limits& limits);

} // namespace weir::detail
