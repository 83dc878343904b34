// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/codecs.hpp>

#include <weir/runtime/direct/messages/big_endian.hpp>

#include <snappy.h>

#include <utility>

namespace weir::detail::direct {

namespace {

expected<void> unpack_snappy_block(std::string_view block, unpack_buffer& into) {
  constexpr std::size_t max_ratio = 22; // At best, three bytes stand for a copy of 64.
  std::size_t size = 0;
  if (!snappy::GetUncompressedLength(block.data(), block.size(), &size) || size > max_ratio * block.size())
    return cannot_unpack("snappy", "a block claims a size that it cannot have");
  if (size > into.room().size())
    return into.too_large();
  if (!snappy::RawUncompress(block.data(), block.size(), into.room().data()))
    return cannot_unpack("snappy", "a block is damaged");
  return into.commit(size);
}

} // namespace

expected<void> snappy_codec::unpack_next(std::string_view& rest, unpack_buffer& into) {
  constexpr std::string_view xerial_magic{"\x82SNAPPY\0", 8};
  constexpr std::size_t xerial_header_size = 16; // Two versions follow the magic bytes.
  constexpr auto length_size = sizeof(std::uint32_t);
  if (rest.starts_with(xerial_magic) && rest.size() >= xerial_header_size) {
    is_xerial_ = true;
    rest.remove_prefix(xerial_header_size);
    return {};
  }
  if (!is_xerial_)
    return unpack_snappy_block(std::exchange(rest, {}), into);
  if (rest.size() < length_size)
    return cannot_unpack("snappy", "it is cut short");
  const auto length = load_big_endian<std::uint32_t>(&rest.front());
  const auto block = rest.substr(length_size, length);
  if (block.size() < length)
    return cannot_unpack("snappy", "it is cut short");
  rest.remove_prefix(length_size + length);
  return unpack_snappy_block(block, into);
}

} // namespace weir::detail::direct
