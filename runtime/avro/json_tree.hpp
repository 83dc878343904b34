// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/avro/refusal.hpp>

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir::detail::avro {

enum class json_kind : std::uint8_t { null, boolean, number, string, array, object };

// NOLINTBEGIN(misc-no-recursion): `max_json_depth` bounds it.
/// A JSON value. Unlike nlohmann's, it keeps a number's digits, so that a decimal is exact and a float is rounded once.
struct json_tree {
  json_kind kind = json_kind::null;
  std::string text{}; ///< A string's content, or how a number or a boolean is written.
  std::string key{};  ///< Its name in the object that holds it.
  std::vector<json_tree> items{};

  /// Gives an object's first member of that name, or null.
  [[nodiscard]] const json_tree* find(std::string_view name) const;

  /// Gives the number if a `Number` holds it. An integer type takes none that has a fraction or an exponent.
  template <class Number>
  [[nodiscard]] std::optional<Number> as_number() const {
    Number value{};
    const auto* const end = text.data() + text.size();
    const auto [last, problem] = std::from_chars(text.data(), end, value);
    return kind == json_kind::number && problem == std::errc{} && last == end ? std::optional{value} : std::nullopt;
  }

  /// Whether it is a number of digits alone, which a `float` or a `double` would turn into another.
  template <class Real>
  [[nodiscard]] bool is_rounded_by() const {
    const auto narrow = as_number<Real>();
    if (!narrow || text.find_first_of(".eE") != std::string::npos)
      return false;
    // Tools such as jq write the shortest form 1.2345679e10 as 12345679000, so that counts as the same number.
    std::array<char, 32> room{};
    auto* const end = std::to_chars(room.data(), room.data() + room.size(), *narrow, std::chars_format::scientific).ptr;
    const json_tree shortest{json_kind::number, {room.data(), end}};
    const auto given = as_number<long double>();
    return given != static_cast<long double>(*narrow) && given != shortest.as_number<long double>();
  }
};
// NOLINTEND(misc-no-recursion)

template <class Real>
void refuse_rounding(const json_tree& value) {
  if (value.is_rounded_by<Real>())
    refuse_value(std::string{"it is a whole number that a "} + (sizeof(Real) == sizeof(float) ? "float" : "double") +
                 " would round; add .0 to allow that");
}

/// Throws a `refusal` that does not quote the text.
json_tree parse_json_tree(std::string_view text, std::size_t max_bytes);

/// Replaces the comments of a schema, which Java's parser allows, by as many blanks.
std::string without_comments(std::string text);

} // namespace weir::detail::avro
