// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/timed/rekey_format.hpp>

#include <weir/protocol/detail/wire.hpp>

namespace weir::detail {

void append_stamped(std::string& out, const stamped_record& next) {
  const auto& data = next.data;
  wire::put(out, record_block::head{next.stamp, data.timestamp, wire::size_of(data.key), wire::size_of(data.value),
                                    wire::size_of(data.headers)});
  out += data.key.value_or("");
  out += data.value.value_or("");
  out += data.headers;
}

bool take_stamped(std::string_view& rest, stamped_record& next) {
  record_block::head head{};
  auto body = rest;
  const auto size_of = [](std::int64_t size) { return std::max<std::int64_t>(size, 0); };
  if (!wire::get(body, head) ||
      size_of(head.key_size) + size_of(head.value_size) + size_of(head.headers_size) > std::ssize(body))
    return false;
  next.data = record_block::read(rest);
  next.stamp = next.data.offset.value;
  return true;
}

expected<rekey_head> take_rekey_head(std::string_view& value, std::int32_t senders) {
  const auto is_time = [](event_time time) { return time >= 2 * no_time && time <= end_of_time; };
  rekey_head head;
  const bool is_marked = !value.empty() && value.substr(1).starts_with("weir");
  if (is_marked && static_cast<std::uint8_t>(value.front()) != head.version)
    return fail(errc::unsupported, "a later release of Weir has written it; run that release");
  bool is_sound =
      is_marked && wire::get(value, head) && head.sender >= 0 && head.sender < senders && is_time(head.clock);
  std::uint32_t count = 0;
  stamped_record next;
  for (auto rest = value; is_sound && !rest.empty(); ++count)
    is_sound = take_stamped(rest, next) && is_time(next.stamp) && is_time(next.data.timestamp);
  if (!is_sound || count != head.count)
    return fail(errc::unreadable_data, "it is in a rekey topic, but no task of the region has written it");
  return head;
}

} // namespace weir::detail
