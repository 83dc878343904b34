// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/codecs.hpp>

#include <algorithm>

namespace weir::detail::direct {

namespace {

/// Calls `step` with the first `size` bytes of `rest` as the input, and takes off those that it has read.
int inflate_from(inflate_state& state, std::string_view& rest, std::size_t size, const auto& step) {
  size = std::min(size, rest.size());
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): ISA-L only reads them.
  state.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(rest.data()));
  state.avail_in = static_cast<std::uint32_t>(size);
  const int outcome = step(&state);
  rest.remove_prefix(size - std::min<std::size_t>(size, state.avail_in));
  return outcome;
}

int inflate_in_steps(inflate_state& state, std::string_view& rest, page_releaser& pages) {
  while (state.block_state != ISAL_BLOCK_FINISH) {
    if (state.avail_out == 0)
      return ISAL_OUT_OVERFLOW;
    if (rest.empty())
      return ISAL_END_INPUT;
    if (const int outcome = inflate_from(state, rest, page_releaser::step, isal_inflate); outcome != ISAL_DECOMP_OK)
      return outcome;
    pages.release_before(rest);
  }
  return ISAL_DECOMP_OK;
}

/// ISA-L's streaming call copies through a window, so the usual member goes to the one that takes it whole.
int inflate_member(inflate_state& state, std::string_view& rest, std::span<char> room, page_releaser& pages) {
  isal_inflate_init(&state);
  state.next_out = reinterpret_cast<std::uint8_t*>(room.data());
  state.avail_out = static_cast<std::uint32_t>(std::min<std::size_t>(room.size(), UINT32_MAX));
  state.crc_flag = ISAL_GZIP_NO_HDR_VER;
  isal_gzip_header header{};
  isal_gzip_header_init(&header);
  const auto read_header = [&header](inflate_state* given) { return isal_read_gzip_header(given, &header); };
  if (const int outcome = inflate_from(state, rest, rest.size(), read_header); outcome != ISAL_DECOMP_OK)
    return outcome;
  return rest.size() > large_size ? inflate_in_steps(state, rest, pages)
                                  : inflate_from(state, rest, rest.size(), isal_inflate_stateless);
}

const char* describe_inflate_fault(int outcome) {
  switch (outcome) {
    case ISAL_END_INPUT:
      return "it is cut short";
    case ISAL_INVALID_WRAPPER:
    case ISAL_UNSUPPORTED_METHOD:
      return "a member has no gzip header";
    case ISAL_INCORRECT_CHECKSUM:
      return "a member fails its checksum";
    default:
      return "a deflate block is damaged";
  }
}

} // namespace

expected<void> gzip_codec::unpack_next(std::string_view& rest, unpack_buffer& into, page_releaser& pages) {
  if (!context_)
    context_ = std::make_unique<inflate_state>();
  const int outcome = inflate_member(*context_, rest, into.room(), pages);
  if (outcome == ISAL_OUT_OVERFLOW)
    return into.too_large();
  if (outcome != ISAL_DECOMP_OK)
    return cannot_unpack("gzip", describe_inflate_fault(outcome));
  return into.commit(context_->total_out);
}

} // namespace weir::detail::direct
