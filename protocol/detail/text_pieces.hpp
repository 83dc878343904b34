// SPDX-License-Identifier: Apache-2.0
// Cuts a large key or value into pieces that can be turned into text one by one.
#pragma once

#include <weir/protocol/detail/base64.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace weir::detail {

/// It is a multiple of three, so that base64 pads only the last piece.
inline constexpr std::size_t max_piece_size = std::size_t{3} << 16U;

/// Takes a piece off the front of `rest`, without cutting a character of UTF-8.
std::string_view take_text_piece(std::string_view& rest);

/// Takes a piece for `append_base64` off the front of `rest`.
std::span<const std::byte> take_blob_piece(std::span<const std::byte>& rest);

} // namespace weir::detail
