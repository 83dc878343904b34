// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/decompressor.hpp>

#include <weir/runtime/direct/records/codecs.hpp>

namespace weir::detail::direct {

namespace {

/// Goes on while input remains, as Java's client does.
expected<std::string_view> unpack_all(auto&& codec, std::string_view packed, unpack_buffer& into) {
  const bool is_large = packed.size() > large_size;
  page_releaser pages{packed};
  auto outcome = into.begin();
  while (outcome && !packed.empty()) {
    outcome = codec.unpack_next(packed, into, pages);
    if (is_large)
      pages.release_before(packed);
  }
  if (outcome)
    return into.bytes();
  into.note_failure();
  return fail(outcome.error());
}

} // namespace

struct decompressor::state {
  explicit state(std::size_t max_size) : buffer{max_size} {}

  unpack_buffer buffer;
  gzip_codec gzip;
  lz4_codec lz4;
  zstd_codec zstd;
};

decompressor::decompressor(std::size_t max_size) : state_{std::make_unique<state>(max_size)} {}

decompressor::~decompressor() = default;

expected<std::string_view> decompressor::unpack(unsigned codec, std::string_view packed) {
  switch (codec) {
    case 0:
      return packed;
    case 1:
      return unpack_all(state_->gzip, packed, state_->buffer);
    case 2:
      return unpack_all(snappy_codec{}, packed, state_->buffer);
    case 3:
      return unpack_all(state_->lz4, packed, state_->buffer);
    case 4:
      return unpack_all(state_->zstd, packed, state_->buffer);
    default:
      return fail(errc::unreadable_data, "a record batch has the unknown codec " + std::to_string(codec));
  }
}

void decompressor::release() {
  state_->buffer.shrink();
}

} // namespace weir::detail::direct
