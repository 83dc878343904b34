// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/outgoing.hpp>

#include <weir/protocol/detail/wire.hpp>

namespace weir {

namespace {

using namespace detail;

bool read_addressed(std::string_view& rest, addressed_record& next) {
  std::optional<std::string_view> topic;
  std::optional<std::string_view> headers;
  if (!wire::get_sized(rest, topic) || !wire::get(rest, next.partition) || !wire::get(rest, next.bytes.timestamp) ||
      !wire::get_sized(rest, next.bytes.key) || !wire::get_sized(rest, next.bytes.value) ||
      !wire::get_sized(rest, headers))
    return false;
  next.topic = topic.value_or("");
  next.bytes.headers = headers.value_or("");
  return true;
}

} // namespace

expected<record_set> record_set::parse(std::string bytes) {
  record_set set;
  set.bytes_ = std::move(bytes);
  std::vector<header> headers;
  for (auto rest = set.bytes(); !rest.empty(); ++set.size_)
    if (addressed_record next; !read_addressed(rest, next) || !unpack_headers(next.bytes.headers, headers))
      return fail(errc::unreadable_data, "record " + std::to_string(set.size_) + " of a set is damaged");
  return set;
}

addressed_record detail::take_record(std::string_view& rest) {
  addressed_record next;
  read_addressed(rest, next);
  return next;
}

void record_set::add(const addressed_record& next) {
  constexpr std::size_t max_bytes = 1'000'000'000; // Kafka's clients take no more.
  const auto& raw = next.bytes;
  if (raw.key.value_or("").size() + raw.value.value_or("").size() + raw.headers.size() > max_bytes) {
    problem_ = {errc::record_too_large, "record " + std::to_string(size_) + " has more than 1 GB"};
    return;
  }
  wire::put_sized(bytes_, next.topic);
  wire::put(bytes_, next.partition);
  wire::put(bytes_, raw.timestamp);
  wire::put_sized(bytes_, raw.key);
  wire::put_sized(bytes_, raw.value);
  wire::put_sized(bytes_, raw.headers);
  ++size_;
}

} // namespace weir
