// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/protocol/position.hpp>
#include <weir/protocol/text.hpp>

#include <string_view>

/// Option values as people write them. An error quotes the text and says what is wanted.
namespace weir {

/// The longest duration that an option takes. It keeps every deadline far from overflowing the clock.
inline constexpr std::chrono::milliseconds longest_duration = std::chrono::days{3650};

/// Takes a decimal whole number that fits 64 bits, with nothing before or after it.
expected<std::int64_t> parse_integer(std::string_view text);

/// Takes a number and one of `ms`, `s`, `m`, `h`, `d`: `250ms`, `1.5s`.
expected<std::chrono::milliseconds> parse_duration(std::string_view text);

/// Takes a number of bytes, with or without `KiB`, `MiB`, `GiB` (also `K`, `M`, `G`), or `kB`, `MB`, `GB`.
expected<std::uint64_t> parse_size(std::string_view text);

/// Takes milliseconds since 1970, or an ISO 8601 time with its zone.
expected<timestamp> parse_time(std::string_view text);

/// Splits at commas and blanks, and leaves out empty items.
std::vector<std::string> split_list(std::string_view text);

} // namespace weir
