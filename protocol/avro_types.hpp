// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <compare>
#include <cstdint>

namespace weir {

/// A member for Avro's logical type `decimal`. Its value is `unscaled` divided by ten to the power of `Scale`, so
/// `decimal<2>{1999}` is 19.99. `std::int64_t` holds a precision of up to 18, and `__int128` one of up to 38.
template <int Scale, class Integer = std::int64_t>
struct decimal {
  Integer unscaled{}; ///< The digits, without the decimal point.

  /// Compares the values.
  auto operator<=>(const decimal&) const = default;

  /// Lets a decimal be a part of a message or of state.
  template <class Inspector>
  friend auto inspect(Inspector& f, decimal& x) {
    if constexpr (requires { f.object(x); })
      return f.object(x).fields(f.field("unscaled", x.unscaled));
    else
      return f(x.unscaled);
  }
};

/// A member for Avro's logical type `duration`. The parts are independent, since months and days differ in length.
struct avro_duration {
  std::uint32_t months = 0;       ///< Calendar months.
  std::uint32_t days = 0;         ///< Calendar days.
  std::uint32_t milliseconds = 0; ///< The rest.

  /// Compares each part.
  bool operator==(const avro_duration&) const = default;

  /// Lets a duration be a part of a message or of state.
  template <class Inspector>
  friend auto inspect(Inspector& f, avro_duration& x) {
    if constexpr (requires { f.object(x); })
      return f.object(x).fields(f.field("months", x.months), f.field("days", x.days),
                                f.field("milliseconds", x.milliseconds));
    else
      return f(x.months, x.days, x.milliseconds);
  }
};

} // namespace weir
