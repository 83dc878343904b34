// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/codecs.hpp>

#include <boost/endian/conversion.hpp>
#include <zstd_errors.h>

#include <algorithm>
#include <array>

namespace weir::detail::direct {

namespace {

/// The most that the blocks of a frame can hold, by their headers (RFC 8878, section 3.1.1). The library has measured
/// the frame, so all of them are there. Its own call for this is not stable API, and believes the content size.
std::size_t zstd_blocks_bound(std::span<const unsigned char> frame) {
  constexpr std::array<std::size_t, 4> dictionary_id_sizes{0, 1, 2, 4};
  const unsigned descriptor = frame[4];
  const bool has_window = (descriptor & 0x20U) == 0;
  const unsigned size_flag = descriptor >> 6U;
  const std::size_t content_size_size = size_flag == 0 && has_window ? 0 : 1U << size_flag;
  auto at = 5 + (has_window ? 1 : 0) + dictionary_id_sizes.at(descriptor & 3U) + content_size_size;
  std::size_t bound = 0;
  for (bool is_last = false; !is_last;) {
    constexpr unsigned repeated_byte = 1;
    constexpr unsigned compressed = 2;
    const auto header = boost::endian::load_little_u24(&frame[at]);
    const auto type = (header >> 1U) & 3U;
    const auto size = header >> 3U;
    is_last = (header & 1U) != 0;
    bound += type == compressed ? ZSTD_BLOCKSIZE_MAX : std::min<std::size_t>(size, ZSTD_BLOCKSIZE_MAX);
    at += 3 + (type == repeated_byte ? 1 : size);
  }
  return bound;
}

} // namespace

/// Unpacks a frame in one call. The output is then the window, so the library allocates none, whatever the frame asks.
expected<void> zstd_codec::unpack_next(std::string_view& rest, unpack_buffer& into) {
  const auto* const start = reinterpret_cast<const unsigned char*>(rest.data());
  const auto magic = rest.size() < sizeof(std::uint32_t) ? 0 : boost::endian::load_little_u32(start);
  const bool is_skippable = (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
  if (magic != ZSTD_MAGICNUMBER && !is_skippable) // The library would also try the formats from before zstd 1.0.
    return cannot_unpack("zstd", "a frame has no zstd header");
  const auto length = ZSTD_findFrameCompressedSize(start, rest.size());
  if (ZSTD_isError(length))
    return cannot_unpack("zstd", ZSTD_getErrorName(length));
  rest.remove_prefix(length);
  if (is_skippable)
    return {};

  auto bound = zstd_blocks_bound({start, length});
  if (const auto claimed = ZSTD_getFrameContentSize(start, length); claimed != ZSTD_CONTENTSIZE_UNKNOWN) {
    if (claimed > bound)
      return cannot_unpack("zstd", "a frame claims a size that it cannot have");
    if (claimed > into.allowance())
      return into.too_large();
    bound = claimed;
  }
  if (auto reserved = into.reserve(bound); !reserved)
    return reserved;
  if (!context_)
    context_.reset(ZSTD_createDCtx());
  if (!context_)
    return cannot_unpack("zstd", "there is no memory for a context");
  const auto room = into.room();
  const auto written = ZSTD_decompressDCtx(context_.get(), room.data(), room.size(), start, length);
  if (!ZSTD_isError(written))
    return into.commit(written);
  if (ZSTD_getErrorCode(written) == ZSTD_error_dstSize_tooSmall && bound > into.allowance())
    return into.too_large();
  return cannot_unpack("zstd", ZSTD_getErrorName(written));
}

} // namespace weir::detail::direct
