// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/records/page_releaser.hpp>
#include <weir/runtime/direct/records/unpack_buffer.hpp>

#include <isa-l/igzip_lib.h>
#include <lz4frame.h>
#include <zstd.h>

#include <memory>

// Each codec unpacks one gzip member, snappy block or frame from the front of `rest`, and takes it off. It writes
// straight into the buffer. A context is made at its first use. Input of more than `large_size` is read in steps,
// and released through `pages`, since data that hardly compresses would otherwise be in memory twice.
namespace weir::detail::direct {

class gzip_codec {
public:
  expected<void> unpack_next(std::string_view& rest, unpack_buffer& into, page_releaser& pages);

private:
  std::unique_ptr<inflate_state> context_;
};

/// It serves one batch, whose first bytes show whether it is a raw block or in xerial's form.
class snappy_codec {
public:
  expected<void> unpack_next(std::string_view& rest, unpack_buffer& into, page_releaser& pages);

private:
  bool is_xerial_ = false;
};

class lz4_codec {
public:
  expected<void> unpack_next(std::string_view& rest, unpack_buffer& into, page_releaser& pages);

private:
  std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> context_{nullptr, LZ4F_freeDecompressionContext};
};

class zstd_codec {
public:
  expected<void> unpack_next(std::string_view& rest, unpack_buffer& into, page_releaser& pages);

private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{nullptr, ZSTD_freeDCtx};
};

inline tl::unexpected<error> cannot_unpack(const std::string& codec, const std::string& cause) {
  return fail(errc::unreadable_data, "the " + codec + " data of a record batch cannot be unpacked: " + cause);
}

} // namespace weir::detail::direct
