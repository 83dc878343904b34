// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/codecs.hpp>

#include <boost/endian/conversion.hpp>
#include <zstd_errors.h>

namespace weir::detail::direct {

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
  if (!context_)
    context_.reset(ZSTD_createDCtx());
  if (!context_)
    return cannot_unpack("zstd", "there is no memory for a context");
  const auto room = into.room();
  const auto written = ZSTD_decompressDCtx(context_.get(), room.data(), room.size(), start, length);
  if (!ZSTD_isError(written))
    return into.commit(written);
  if (ZSTD_getErrorCode(written) == ZSTD_error_dstSize_tooSmall)
    return into.too_large();
  return cannot_unpack("zstd", ZSTD_getErrorName(written));
}

} // namespace weir::detail::direct
