// SPDX-License-Identifier: Apache-2.0
#include "field.hpp"

namespace weir::cli {

namespace {

template <std::size_t Index>
expected<void> decode(std::string_view bytes, field& out) {
  auto* value = std::get_if<Index>(&out);
  return codec<std::variant_alternative_t<Index, field>>::decode(bytes, value ? *value : out.emplace<Index>());
}

} // namespace

field_decoder decoder_for(std::string_view given, std::string_view configured) {
  const auto type = given.empty() ? configured : given;
  if (type.empty())
    return decode<0>;
  static constexpr std::array decoders{decode<0>, decode<1>, decode<2>, decode<3>,
                                       decode<4>, decode<5>, decode<6>, decode<7>};
  return decoders.at(static_cast<std::size_t>(std::ranges::find(field_types, type) - field_types.begin()));
}

} // namespace weir::cli
