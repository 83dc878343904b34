// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/redrive/letter_choice.hpp>

#include <weir/config/record_filter.hpp>
#include <weir/config/values.hpp>
#include <weir/runtime/producer/dead_letter.hpp>

#include <algorithm>
#include <span>

namespace weir::detail {

std::optional<letter_origin> origin_of(const raw_message& letter) {
  const auto own = std::span{letter.headers}.last(std::min(letter.headers.size(), letter_headers.size()));
  if (!std::ranges::equal(own, letter_headers, {}, &header::name))
    return std::nullopt;
  const auto partition = parse_integer(own[1].value.value_or("")).value_or(-1);
  const auto time = parse_integer(own[3].value.value_or(""));
  if (partition < 0 || partition > INT32_MAX || !time)
    return std::nullopt;
  const auto earlier = std::span{letter.headers}.first(letter.headers.size() - own.size());
  return letter_origin{{own[0].value.value_or(""), static_cast<std::int32_t>(partition)},
                       *time,
                       own[4].value.value_or(""),
                       earlier.empty() || earlier.back().name != no_redrive_header};
}

std::string letter_address(const topic_partition& source, offset at) {
  return to_string(source) + '@' + std::to_string(at.value);
}

std::string letter_address(const raw_message& letter) {
  return letter_address({letter.topic, letter.partition}, letter.offset);
}

std::string without_numbers(std::string_view reason) {
  std::string shape;
  for (bool is_in_number = false; const char next : reason) {
    const bool is_digit = next >= '0' && next <= '9';
    if (!is_digit || !is_in_number)
      shape += is_digit ? '#' : next;
    is_in_number = is_digit;
  }
  return shape;
}

bool letter_choice::includes(const raw_message& letter) const {
  if (!record_filter{.since = since, .until = until}(letter) ||
      (!letters.empty() && !letters.contains(letter_address(letter))))
    return false;
  if (reasons.empty() && sources.empty())
    return true;
  const auto origin = origin_of(letter);
  if (!origin ||
      (!sources.empty() && !sources.contains(origin->source.topic) && !sources.contains(to_string(origin->source))))
    return false;
  const auto shape = without_numbers(origin->reason);
  return reasons.empty() || std::ranges::any_of(reasons, [&](const std::string& text) {
           return origin->reason.find(text) != std::string::npos || shape.find(text) != std::string::npos;
         });
}

} // namespace weir::detail
