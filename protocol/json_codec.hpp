// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/codec.hpp>
#include <weir/protocol/json_text.hpp>

namespace weir {

/// A codec for a type that nlohmann-json can convert: `template <> struct weir::codec<order> : weir::json_codec<order>
/// {};`. A record beyond the limits, or one that does not fit the type, is malformed, as is one for which `from_json`
/// throws `std::invalid_argument`.
template <class T, std::size_t MostBytes = most_codec_bytes, std::size_t MostDepth = most_codec_depth>
struct json_codec {
  static expected<void> decode(std::string_view bytes, T& out) try {
    const auto document = detail::parse_json_text(bytes, limits);
    if (!document)
      return fail(document.error());
    out = document->template get<T>();
    return {};
  } catch (const nlohmann::json::exception& problem) {
    return fail(errc::malformed_record, std::string{"it does not fit its type: "} + problem.what());
  } catch (const std::invalid_argument& problem) {
    return fail(errc::malformed_record, problem.what());
  }

  static expected<void> encode(const T& value, std::string& out) try {
    out = nlohmann::json(value).dump();
    return detail::check_json_text(out, limits);
  } catch (const nlohmann::json::exception& problem) {
    return fail(errc::malformed_record, std::string{"it cannot be written as JSON: "} + problem.what());
  }

private:
  static constexpr detail::json_limits limits{"it", errc::malformed_record, MostBytes, MostDepth};
};

} // namespace weir
