// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/protocol/position.hpp>

#include <string_view>

namespace weir::detail {

/// The wall clock, as Kafka counts it.
inline timestamp present_time() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

/// Takes an age such as `20m` or `1h30m`, the word `now`, an ISO 8601 time with its zone, or milliseconds since 1970.
/// It guesses nothing: a time without a zone is refused, and so is a number that is not 0 and has not 13
/// digits. The error says what to write instead.
expected<timestamp> parse_time_or_age(std::string_view text, timestamp now = present_time());

} // namespace weir::detail
