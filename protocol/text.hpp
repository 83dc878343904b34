// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>

namespace weir {

/// Makes any bytes safe for a terminal or a log line: control characters become `\u001b` and the like, and bytes that
/// are not UTF-8 become U+FFFD.
std::string printable(std::string_view bytes);

namespace detail {

/// Appends `bytes` as a quoted JSON string, with the replacements of `printable`. Returns whether they were UTF-8.
bool append_json_string(std::string& out, std::string_view bytes);

} // namespace detail

} // namespace weir
