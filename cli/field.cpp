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

decoder<field> field_decoder(std::string_view type) {
  static constexpr std::array decoders{decode<0>, decode<1>, decode<2>, decode<3>,
                                       decode<4>, decode<5>, decode<6>, decode<7>};
  return decoders.at(static_cast<std::size_t>(std::ranges::find(field_types, type) - field_types.begin()));
}

} // namespace weir::cli
