// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/codecs.hpp>

#include <weir/runtime/direct/messages/big_endian.hpp>

#include <snappy-sinksource.h>
#include <snappy.h>

#include <utility>

namespace weir::detail::direct {

namespace {

class releasing_source final : public snappy::Source {
public:
  releasing_source(std::string_view block, page_releaser& pages) : rest_{block}, pages_{&pages} {}

  [[nodiscard]] std::size_t Available() const override { return rest_.size(); }

  const char* Peek(std::size_t* size) override {
    *size = std::min(rest_.size(), page_releaser::step);
    return rest_.data();
  }

  void Skip(std::size_t size) override {
    rest_.remove_prefix(size);
    pages_->release_before(rest_);
  }

private:
  std::string_view rest_;
  page_releaser* pages_;
};

bool uncompress_snappy(std::string_view block, char* out, page_releaser& pages) {
  if (block.size() <= large_size)
    return snappy::RawUncompress(block.data(), block.size(), out);
  releasing_source source{block, pages};
  return snappy::RawUncompress(&source, out);
}

expected<void> unpack_snappy_block(std::string_view block, unpack_buffer& into, page_releaser& pages) {
  constexpr std::size_t max_ratio = 22; // At best, three bytes stand for a copy of 64.
  std::size_t size = 0;
  if (!snappy::GetUncompressedLength(block.data(), block.size(), &size) || size > max_ratio * block.size())
    return cannot_unpack("snappy", "a block claims a size that it cannot have");
  if (size > into.room().size())
    return into.too_large();
  if (!uncompress_snappy(block, into.room().data(), pages))
    return cannot_unpack("snappy", "a block is damaged");
  return into.commit(size);
}

} // namespace

expected<void> snappy_codec::unpack_next(std::string_view& rest, unpack_buffer& into, page_releaser& pages) {
  constexpr std::string_view xerial_magic{"\x82SNAPPY\0", 8};
  constexpr std::size_t xerial_header_size = 16; // Two versions follow the magic bytes.
  constexpr auto length_size = sizeof(std::uint32_t);
  if (rest.starts_with(xerial_magic) && rest.size() >= xerial_header_size) {
    is_xerial_ = true;
    rest.remove_prefix(xerial_header_size);
    return {};
  }
  if (!is_xerial_)
    return unpack_snappy_block(std::exchange(rest, rest.substr(rest.size())), into, pages);
  if (rest.size() < length_size)
    return cannot_unpack("snappy", "it is cut short");
  const auto length = load_big_endian<std::uint32_t>(&rest.front());
  const auto block = rest.substr(length_size, length);
  if (block.size() < length)
    return cannot_unpack("snappy", "it is cut short");
  rest.remove_prefix(length_size + length);
  return unpack_snappy_block(block, into, pages);
}

} // namespace weir::detail::direct
