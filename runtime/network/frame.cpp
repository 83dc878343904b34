// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/network/frame.hpp>

#include <weir/protocol/detail/wire.hpp>

namespace weir::detail {

std::string pack_frame(const frame& message) {
  std::string bytes;
  bytes.reserve(message.body.size() + 18);
  wire::put(bytes, node_protocol_version);
  wire::put(bytes, message.kind);
  wire::put(bytes, message.session);
  wire::put(bytes, message.number);
  return bytes += message.body;
}

expected<frame> unpack_frame(std::string_view bytes) {
  if (bytes.size() > max_frame_bytes)
    return fail(errc::unreadable_data, "a message between nodes has more than 1 GiB");
  std::uint8_t version = 0;
  frame message;
  const bool is_whole = wire::get(bytes, version) && wire::get(bytes, message.kind) &&
                        wire::get(bytes, message.session) && wire::get(bytes, message.number);
  if (version != node_protocol_version && version != 0 && (!is_whole || message.kind != frame_kind::refusal))
    return fail(errc::unsupported, "one node speaks version " + std::to_string(version) +
                                       " of Weir's protocol, and the other version " +
                                       std::to_string(node_protocol_version) + "; run the same release on both");
  if (!is_whole || version == 0 || message.kind > frame_kind::payload)
    return fail(errc::unreadable_data, "a message between nodes has a damaged head");
  message.body = bytes;
  return message;
}

} // namespace weir::detail
