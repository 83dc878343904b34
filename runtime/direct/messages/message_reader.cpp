// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/messages/message_reader.hpp>

#include <weir/protocol/detail/wire.hpp>

namespace weir::detail::direct {

topic_id message_reader::uuid() {
  topic_id id{};
  take(id.size()).copy(id.data(), id.size());
  return id;
}

std::size_t message_reader::count(std::size_t min_size, std::size_t max) {
  const auto elements = length<std::int32_t>();
  if (elements > rest_.size() / min_size)
    refuse("an array is longer than the response");
  else if (elements > max)
    refuse("an array has more elements than were asked for");
  return fault_ == nullptr ? elements : 0;
}

void message_reader::end_struct() {
  for (auto fields = is_flexible_ ? varint() : 0; fields > 0 && fault_ == nullptr; --fields) {
    varint(); // The tag.
    take(varint());
  }
}

void message_reader::refuse(const char* what) {
  fault_ = fault_ == nullptr ? what : fault_;
  rest_ = {};
}

expected<void> message_reader::finish() {
  end_struct();
  // librdkafka's mock cluster ends some responses with a second, empty list of tagged fields.
  if (rest_.find_first_not_of('\0') != std::string_view::npos)
    refuse("bytes follow its end");
  if (fault_ == nullptr)
    return {};
  return fail(errc::unreadable_data, "the response to " + std::string{to_string(api_)} + " is damaged: " + fault_);
}

std::uint32_t message_reader::varint() {
  if (std::uint64_t value = 0; wire::get_varint(rest_, value) && value <= UINT32_MAX)
    return static_cast<std::uint32_t>(value);
  refuse("a varint is cut short or too long");
  return 0;
}

} // namespace weir::detail::direct
