// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/codecs.hpp>

#include <boost/endian/conversion.hpp>
#include <zstd_errors.h>

namespace weir::detail::direct {

namespace {

/// The library then keeps a window of its own. Returns false, and has read nothing, if that would be too large.
expected<bool> unpack_zstd_in_steps(std::string_view frame, unpack_buffer& into, page_releaser& pages) {
  constexpr int max_window_log = 25; // Only the levels 21 and 22, and the long mode, choose more.
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(), ZSTD_freeDCtx};
  if (!context || ZSTD_isError(ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, max_window_log)))
    return false;
  for (auto rest = frame; !rest.empty(); pages.release_before(rest)) {
    const auto piece = rest.substr(0, page_releaser::step);
    ZSTD_inBuffer in{piece.data(), piece.size(), 0};
    ZSTD_outBuffer out{into.room().data(), into.room().size(), 0};
    const auto missing = ZSTD_decompressStream(context.get(), &out, &in);
    if (rest.size() == frame.size() && ZSTD_getErrorCode(missing) == ZSTD_error_frameParameter_windowTooLarge)
      return false;
    if (ZSTD_isError(missing))
      return cannot_unpack("zstd", ZSTD_getErrorName(missing));
    if (const auto committed = into.commit(out.pos); !committed || missing == 0)
      return committed.map([] { return true; });
    rest.remove_prefix(in.pos);
  }
  return cannot_unpack("zstd", "it is cut short");
}

} // namespace

/// Unpacks the usual frame in one call. The output is then the window, so the library allocates none, whatever the
/// frame asks.
expected<void> zstd_codec::unpack_next(std::string_view& rest, unpack_buffer& into, page_releaser& pages) {
  const auto* const start = reinterpret_cast<const unsigned char*>(rest.data());
  const auto magic = rest.size() < sizeof(std::uint32_t) ? 0 : boost::endian::load_little_u32(start);
  const bool is_skippable = (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
  if (magic != ZSTD_MAGICNUMBER && !is_skippable) // The library would also try the formats from before zstd 1.0.
    return cannot_unpack("zstd", "a frame has no zstd header");
  const auto length = ZSTD_findFrameCompressedSize(start, rest.size());
  if (ZSTD_isError(length))
    return cannot_unpack("zstd", ZSTD_getErrorName(length));
  const auto frame = rest.substr(0, length);
  rest.remove_prefix(length);
  if (const auto is_done = length > large_size ? unpack_zstd_in_steps(frame, into, pages) : false; !is_done || *is_done)
    return is_done.map([](bool) {});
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
