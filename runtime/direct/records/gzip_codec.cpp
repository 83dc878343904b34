// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/codecs.hpp>

#include <algorithm>

namespace weir::detail::direct {

namespace {

/// ISA-L's streaming call copies through a window, so this uses the one that takes a whole member.
int inflate_member(inflate_state& state, std::string_view packed, std::span<char> room) {
  isal_inflate_init(&state);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): ISA-L only reads them.
  state.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(packed.data()));
  state.avail_in = static_cast<std::uint32_t>(packed.size());
  state.next_out = reinterpret_cast<std::uint8_t*>(room.data());
  state.avail_out = static_cast<std::uint32_t>(std::min<std::size_t>(room.size(), UINT32_MAX));
  state.crc_flag = ISAL_GZIP_NO_HDR_VER;
  isal_gzip_header header{};
  isal_gzip_header_init(&header);
  const int outcome = isal_read_gzip_header(&state, &header);
  return outcome == ISAL_DECOMP_OK ? isal_inflate_stateless(&state) : outcome;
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

expected<void> gzip_codec::unpack_next(std::string_view& rest, unpack_buffer& into) {
  if (!context_)
    context_ = std::make_unique<inflate_state>();
  const int outcome = inflate_member(*context_, rest, into.room());
  if (outcome == ISAL_OUT_OVERFLOW)
    return into.too_large();
  if (outcome != ISAL_DECOMP_OK)
    return cannot_unpack("gzip", describe_inflate_fault(outcome));
  rest.remove_prefix(rest.size() - context_->avail_in);
  return into.commit(context_->total_out);
}

} // namespace weir::detail::direct
