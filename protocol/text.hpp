// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace weir {

/// Makes any bytes safe for a terminal or a log line: control characters become `\u001b` and the like, and bytes that
/// are not UTF-8 become U+FFFD.
std::string printable(std::string_view bytes);

/// Writes a duration in the largest unit that divides it, such as `90s`. `parse_duration` reads it back.
std::string format_duration(std::chrono::milliseconds value);

/// Writes a size in the largest binary unit that divides it, such as `64MiB`. `parse_size` reads it back.
std::string format_size(std::uint64_t bytes);

namespace detail {

/// Appends `bytes` as a quoted JSON string, with the replacements of `printable`. Returns whether they were UTF-8.
bool append_json_string(std::string& out, std::string_view bytes);

} // namespace detail

} // namespace weir
