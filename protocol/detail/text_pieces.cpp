// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/text_pieces.hpp>

#include <algorithm>

namespace weir::detail {

std::string_view take_text_piece(std::string_view& rest) {
  constexpr std::size_t max_trailing_bytes = 3;
  auto size = std::min(rest.size(), max_piece_size);
  for (std::size_t back = 0; size < rest.size() && back <= max_trailing_bytes; ++back) {
    if (const bool starts_character = (static_cast<unsigned char>(rest[size - back]) & 0xc0U) != 0x80U;
        starts_character) {
      size -= back;
      break;
    }
  }
  const auto piece = rest.substr(0, size);
  rest.remove_prefix(size);
  return piece;
}

std::span<const std::byte> take_blob_piece(std::span<const std::byte>& rest) {
  const auto piece = rest.first(std::min(rest.size(), max_piece_size));
  rest = rest.subspan(piece.size());
  return piece;
}

} // namespace weir::detail
