// SPDX-License-Identifier: Apache-2.0
#include "field.hpp"

#include <weir/protocol/codec.hpp>
#include <weir/protocol/detail/base64.hpp>

#include <spdlog/fmt/fmt.h>

#include <charconv>
#include <limits>
#include <map>

namespace weir::cli {

namespace {

template <std::size_t Index>
expected<void> decode(std::string_view bytes, field& out) {
  auto* value = std::get_if<Index>(&out);
  return codec<std::variant_alternative_t<Index, field>>::decode(bytes, value ? *value : out.emplace<Index>());
}

template <class T>
expected<std::string> number_bytes(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  text = text.substr(0, text.find_last_not_of(" \t") + 1);
  text.remove_prefix(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
  T number{};
  const auto* const last = std::to_address(text.end());
  if (const auto [end, code] = std::from_chars(std::to_address(text.begin()), last, number);
      code == std::errc{} && end == last) {
    std::string bytes;
    return codec<T>::encode(number, bytes).map([&] { return bytes; });
  }
  if constexpr (std::is_integral_v<T>)
    return fail(errc::malformed_record, fmt::format("a whole number from {} to {}", std::numeric_limits<T>::min(),
                                                    std::numeric_limits<T>::max()));
  else
    return fail(errc::malformed_record, fmt::format("a number such as -1.5 that fits in {} bits", 8 * sizeof(T)));
}

const auto& number_encoders() {
  static const std::map<std::string_view, expected<std::string> (*)(std::string_view)> encoders{
      {"int32", number_bytes<std::int32_t>},   {"int64", number_bytes<std::int64_t>},
      {"uint32", number_bytes<std::uint32_t>}, {"uint64", number_bytes<std::uint64_t>},
      {"float32", number_bytes<float>},        {"float64", number_bytes<double>}};
  return encoders;
}

} // namespace

field_decoder decoder_for(std::string_view given, std::string_view configured) {
  const auto type = given.empty() ? configured : given;
  if (type.empty())
    return decode<0>;
  static constexpr std::array decoders{decode<0>, decode<1>, decode<2>, decode<3>, decode<4>,
                                       decode<5>, decode<6>, decode<7>, decode<0>};
  return decoders.at(static_cast<std::size_t>(std::ranges::find(field_types, type) - field_types.begin()));
}

expected<std::optional<field_view>> view_field(field_decoder decoder, std::optional<std::string_view> bytes) {
  if (!bytes)
    return std::nullopt;
  if (decoder == decoder_for("string", ""))
    return field_view{*bytes};
  if (decoder == decoder_for("blob", ""))
    return field_view{std::as_bytes(std::span{*bytes})};
  field number;
  return decoder(*bytes, number).map([&] { return std::optional<field_view>{std::move(number)}; });
}

bool is_number_type(std::string_view type) {
  return number_encoders().contains(type);
}

expected<std::string> encode_field(std::string_view text, std::string_view type) {
  if (const auto number = number_encoders().find(type); number != number_encoders().end())
    return number->second(text);
  if (type != "blob")
    return std::string{text};
  if (auto bytes = detail::from_base64(text))
    return std::move(*bytes);
  return fail(errc::malformed_record, "base64");
}

} // namespace weir::cli
