// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/avro/node.hpp>

/// The texts of logical types in the JSON form.
namespace weir::detail::avro {

__extension__ using int128 = __int128;

/// Writes ISO 8601. Gives nothing for a year beyond 0 to 9999, or for a time that is not within a day.
std::optional<std::string> format_time(std::int64_t ticks, const time_unit& unit);

/// Gives nothing for another form, or for a time that the unit cannot hold exactly. A timestamp needs its zone.
std::optional<std::int64_t> parse_time(std::string_view text, const time_unit& unit);

/// Takes 16 bytes.
std::string format_uuid(std::string_view bytes);
bool is_uuid(std::string_view text);
std::optional<std::string> parse_uuid(std::string_view text);

/// A decimal's unscaled value.
struct decimal_digits {
  bool is_negative = false;
  std::string digits; ///< Without leading zeros, so zero has none.
};

/// Reads a number in two's complement. Gives nothing if it has far more than `max_decimal_digits`.
std::optional<decimal_digits> digits_of(std::string_view bytes);
std::string format_decimal(const decimal_digits& value, std::size_t scale);

/// Gives the bytes of a number such as `-1.50` or `15e-1`, or nothing if the type cannot hold it exactly.
std::optional<std::string> parse_decimal(std::string_view text, const node& type);

/// Takes off the bytes that only repeat the sign of a number in two's complement.
std::string_view without_padding(std::string_view bytes);

/// Gives such a number in the fewest bytes, or in the size of a fixed type, which must hold it.
std::string padded_for(const node& type, std::string_view bytes);

} // namespace weir::detail::avro
