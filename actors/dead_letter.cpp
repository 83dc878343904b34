// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/dead_letter.hpp>

#include <weir/config/values.hpp>
#include <weir/runtime/producer/dead_letter.hpp>

namespace weir {

expected<outgoing<std::string, std::string>> restore_dead_letter(const raw_message& letter, restored_time time) {
  using detail::letter_headers;
  constexpr std::string_view first_time_header = "weir.original.timestamp";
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
