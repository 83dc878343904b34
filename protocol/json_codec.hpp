// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/codec.hpp>
#include <weir/protocol/detail/json_numbers.hpp>
#include <weir/protocol/detail/json_text.hpp>

#include <utility>

namespace weir {

/// A codec for a type that nlohmann-json can convert: `template <> struct weir::codec<order> : weir::json_codec<order>
/// {};`. A record beyond the limits, or one that does not fit the type, is malformed, as is one for which `from_json`
/// throws `std::invalid_argument`. So is a number that its field cannot hold, which shows when the value is written
/// back.
template <class T, std::size_t MaxBytes = max_codec_bytes, std::size_t MaxDepth = max_codec_depth>
struct json_codec {
  /// Parses one JSON document, and converts it by the type's `from_json`.
  static expected<void> decode(std::string_view bytes, T& out) try {
    constexpr bool has_to_json = std::is_constructible_v<nlohmann::json, const T&>;
    static_assert(has_to_json,
                  "json_codec needs a to_json for the type too, to find numbers that its fields cannot hold");
    const auto document = detail::parse_json_text(bytes, limits);
    if (!document)
      return fail(document.error());
    out = document->template get<T>();
    if constexpr (has_to_json)
      return detail::check_numbers_kept(*document, nlohmann::json(std::as_const(out)));
    else
      return {};
  } catch (const nlohmann::json::exception& problem) {
    return fail(errc::malformed_record, std::string{"it does not fit its type: "} + problem.what());
  } catch (const std::invalid_argument& problem) {
    return fail(errc::malformed_record, problem.what());
  }

  /// Writes compact JSON by the type's `to_json`. Fails beyond the limits, and for a number that is not finite.
  static expected<void> encode(const T& value, std::string& out) try {
    const auto document = nlohmann::json(value);
    out = document.dump();
    return detail::check_json_text(out, limits).and_then([&] { return detail::check_numbers_finite(document); });
  } catch (const nlohmann::json::exception& problem) {
    return fail(errc::malformed_record, std::string{"it cannot be written as JSON: "} + problem.what());
  }

private:
  static constexpr detail::json_limits limits{"it", errc::malformed_record, MaxBytes, MaxDepth};
};

} // namespace weir
