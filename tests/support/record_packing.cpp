// SPDX-License-Identifier: Apache-2.0
// The part of record_batches.hpp that compresses.
#include "record_batches.hpp"

#include <lz4frame.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include <memory>
#include <ostream>
#include <stdexcept>

namespace weir::test {

namespace {

std::string cut_to_packed_size(std::string packed, std::size_t size, bool has_failed) {
  if (has_failed)
    throw std::runtime_error{"a codec cannot compress the test's data"};
  packed.resize(size);
  return packed;
}

std::string gzip_member(std::string_view plain) {
  z_stream stream{};
  constexpr int gzip_window = 15 + 16;
  deflateInit2_(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window, 8, Z_DEFAULT_STRATEGY, ZLIB_VERSION,
                sizeof stream);
  std::string input{plain};
  std::string packed(deflateBound(&stream, input.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(input.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  const bool has_failed = deflate(&stream, Z_FINISH) != Z_STREAM_END;
  deflateEnd(&stream);
  return cut_to_packed_size(std::move(packed), stream.total_out, has_failed);
}

std::string snappy_block(std::string_view plain) {
  std::string packed;
  snappy::Compress(plain.data(), plain.size(), &packed);
  return packed;
}

std::string xerial_stream(std::string_view plain) {
  std::string packed{"\x82SNAPPY\0\0\0\0\1\0\0\0\1", 16};
  const auto block_size = std::min<std::size_t>(plain.size() / 2 + 1, 32'768);
  for (std::size_t at = 0; at < plain.size(); at += block_size) {
    const auto block = snappy_block(plain.substr(at, block_size));
    for (const unsigned shift : {24U, 16U, 8U, 0U})
      packed += static_cast<char>(block.size() >> shift);
    packed += block;
  }
  return packed;
}

std::string lz4_frame(std::string_view plain, bool is_checked) {
  LZ4F_preferences_t wanted{};
  wanted.frameInfo.blockMode = is_checked ? LZ4F_blockLinked : LZ4F_blockIndependent;
  if (is_checked) {
    wanted.frameInfo.contentSize = plain.size();
    wanted.frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled;
    wanted.frameInfo.blockChecksumFlag = LZ4F_blockChecksumEnabled;
  }
  std::string packed(LZ4F_compressFrameBound(plain.size(), &wanted), '\0');
  const auto size = LZ4F_compressFrame(packed.data(), packed.size(), plain.data(), plain.size(), &wanted);
  return cut_to_packed_size(std::move(packed), size, LZ4F_isError(size) != 0);
}

std::string zstd_frame(std::string_view plain, bool is_sized) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(), ZSTD_freeCCtx};
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_contentSizeFlag, is_sized ? 1 : 0);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, is_sized ? 1 : 0);
  std::string packed(ZSTD_compressBound(plain.size()), '\0');
  const auto size = ZSTD_compress2(context.get(), packed.data(), packed.size(), plain.data(), plain.size());
  return cut_to_packed_size(std::move(packed), size, ZSTD_isError(size) != 0);
}

} // namespace

std::ostream& operator<<(std::ostream& out, packing form) {
  constexpr std::array names{"none", "gzip",        "gzip_members", "snappy", "snappy_xerial", "snappy_streams",
                             "lz4",  "lz4_checked", "lz4_frames",   "zstd",   "zstd_sized",    "zstd_frames"};
  return out << names.at(static_cast<std::size_t>(form));
}

unsigned codec_of(packing form) {
  constexpr std::array codecs{0U, 1U, 1U, 2U, 2U, 2U, 3U, 3U, 3U, 4U, 4U, 4U};
  return codecs.at(static_cast<std::size_t>(form));
}

std::string compress(packing form, std::string_view plain) {
  const auto front = plain.substr(0, plain.size() / 2 + 1);
  const auto back = plain.substr(front.size());
  switch (form) {
    case packing::none:
      break;
    case packing::gzip:
      return gzip_member(plain);
    case packing::gzip_members:
      return gzip_member(front) + gzip_member("") + gzip_member(back);
    case packing::snappy:
      return snappy_block(plain);
    case packing::snappy_xerial:
      return xerial_stream(plain);
    case packing::snappy_streams:
      return xerial_stream(front) + xerial_stream(back);
    case packing::lz4:
    case packing::lz4_checked:
      return lz4_frame(plain, form == packing::lz4_checked);
    case packing::lz4_frames:
      return lz4_frame(front, true) + lz4_frame(back, false);
    case packing::zstd:
    case packing::zstd_sized:
      return zstd_frame(plain, form == packing::zstd_sized);
    case packing::zstd_frames:
      return zstd_frame(front, true) + std::string{"\x50\x2a\x4d\x18\4\0\0\0skip", 12} + zstd_frame(back, false);
  }
  return std::string{plain};
}

} // namespace weir::test
