// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/producer/dead_letter.hpp>

#include <weir/config/values.hpp>

namespace weir {

namespace {

/// They follow the record's own headers, in this order.
constexpr std::array<std::string_view, 6> letter_headers{"weir.topic",     "weir.partition", "weir.offset",
                                                         "weir.timestamp", "weir.reason",    "weir.attempts"};

constexpr std::string_view first_time_header = "weir.original.timestamp";

} // namespace

record_set detail::make_dead_letter(const std::string& topic, const packed_batch& batch, const halt& cause) {
  constexpr std::size_t longest_reason = 1000;
  record_set letter;
  for (auto rest = batch.records->bytes(); !rest.empty() && letter.size() == 0;) {
    auto raw = record_block::read(rest);
    if (raw.offset != cause.at)
      continue;
    const std::array values{batch.source.topic,
                            std::to_string(batch.source.partition),
                            std::to_string(raw.offset.value),
                            std::to_string(raw.timestamp),
                            cause.reason.substr(0, longest_reason),
                            std::to_string(cause.attempts)};
    std::string headers{raw.headers};
    for (std::size_t i = 0; i < values.size(); ++i)
      pack_header(headers, letter_headers.at(i), values.at(i));
    raw.headers = headers;
    raw.timestamp = -1; // With an old one, retention could delete the letter at once.
    letter.add({topic, any_partition, raw});
  }
  return letter;
}

expected<outgoing<std::string, std::string>> restore_dead_letter(const raw_message& letter, restored_time time) {
  const auto own = std::span{letter.headers}.last(std::min(letter.headers.size(), letter_headers.size()));
  const auto number = [&own](std::size_t index) { return parse_integer(own[index].value.value_or("")); };
  if (!std::ranges::equal(own, letter_headers, {}, &header::name) || number(1).value_or(-1) < 0 ||
      *number(1) > INT32_MAX || !number(3))
    return fail(errc::malformed_record,
                "it is no dead letter of Weir's: its last headers are not weir.topic to weir.attempts");
  outgoing<std::string, std::string> restored{letter.key,
                                              letter.value,
                                              own[0].value.value_or(""),
                                              static_cast<std::int32_t>(*number(1)),
                                              std::nullopt,
                                              {letter.headers.begin(), letter.headers.end() - std::ssize(own)}};
  if (*number(3) == -1)
    return restored;
  if (time == restored_time::original)
    restored.timestamp.emplace(std::chrono::milliseconds{*number(3)});
  else if (std::ranges::find(restored.headers, first_time_header, &header::name) == restored.headers.end())
    restored.headers.push_back({std::string{first_time_header}, own[3].value});
  return restored;
}

} // namespace weir
