// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/messages/framing.hpp>

#include <weir/protocol/detail/wire.hpp>
#include <weir/runtime/direct/messages/big_endian.hpp>

namespace weir::detail::direct {

std::string frame_request(const request& next, std::int32_t correlation_id, std::string_view client_id) {
  client_id = client_id.substr(0, INT16_MAX);
  const std::size_t tags = is_flexible(next.api, next.version) ? 1 : 0;
  const auto size = 10 + client_id.size() + tags + next.body.size();
  std::string frame;
  frame.reserve(sizeof(std::int32_t) + size);
  const auto put = [&frame](auto number) { wire::put(frame, boost::endian::native_to_big(number)); };
  put(static_cast<std::int32_t>(size));
  put(static_cast<std::int16_t>(next.api));
  put(next.version);
  put(correlation_id);
  put(static_cast<std::int16_t>(client_id.size())); // It keeps this form in flexible versions too.
  frame.append(client_id).append(tags, '\0').append(next.body);
  return frame;
}

expected<std::optional<std::size_t>> check_response_start(std::span<const char> start, std::int32_t correlation_id,
                                                          response_limit limit) {
  constexpr auto field = sizeof(std::int32_t);
  if (start.size() < field)
    return std::nullopt;
  const auto size = load_big_endian<std::int32_t>(start.data());
  if (std::cmp_less(size, field))
    return fail(errc::unreadable_data, "a response is damaged: its size is " + std::to_string(size));
  if (std::cmp_greater(size, limit.bytes))
    return fail(errc::unreadable_data, "a response of " + std::to_string(size) + " bytes is larger than " +
                                           std::string{limit.name} + ", which is " + std::to_string(limit.bytes));
  if (start.size() < response_start_size)
    return std::nullopt;
  if (const auto found = load_big_endian<std::int32_t>(start.data() + field); found != correlation_id)
    return fail(errc::unreadable_data, "a response is damaged: its correlation id is " + std::to_string(found) +
                                           ", not " + std::to_string(correlation_id));
  return static_cast<std::size_t>(size) - field;
}

expected<std::string_view> response_body(api_key api, std::int16_t version, std::string_view rest) {
  // A client must be able to read the answer to a version of ApiVersions that the broker does not know.
  if (api == api_key::api_versions || !is_flexible(api, version))
    return rest;
  std::uint64_t fields = 0;
  bool is_whole = wire::get_varint(rest, fields);
  for (; is_whole && fields > 0; --fields) {
    std::uint64_t tag = 0;
    std::uint64_t size = 0;
    is_whole = wire::get_varint(rest, tag) && wire::get_varint(rest, size) && size <= rest.size();
    rest.remove_prefix(is_whole ? size : 0);
  }
  if (!is_whole)
    return fail(errc::unreadable_data,
                "the response to " + std::string{to_string(api)} + " is damaged: its header is cut short");
  return rest;
}

} // namespace weir::detail::direct
