// SPDX-License-Identifier: Apache-2.0
#pragma once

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
};
// NOLINTEND(misc-no-recursion)

/// Throws a `refusal` that does not quote the text.
json_tree parse_json_tree(std::string_view text, std::size_t max_bytes);

} // namespace weir::detail::avro
