// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/dead_letter.hpp>

#include <weir/runtime/producer/dead_letter.hpp>
#include <weir/runtime/redrive/letter_choice.hpp>

namespace weir {

expected<outgoing<std::string, std::string>> restore_dead_letter(const raw_message& letter, restored_time time) {
  constexpr std::string_view first_time_header = "weir.original.timestamp";
  const auto origin = detail::origin_of(letter);
  if (!origin)
    return fail(errc::malformed_record,
                "it is no dead letter of Weir's: its last headers are not weir.topic to weir.attempts");
  if (!origin->may_redrive)
    return fail(errc::unsupported,
                "it has the header weir.no_redrive: its record was late, or failed behind a rekey, and "
                "other stages or windows may have counted it, so sending it again could count it twice");
  outgoing<std::string, std::string> restored{
      letter.key,           letter.value,
      origin->source.topic, origin->source.partition,
      std::nullopt,         {letter.headers.begin(), letter.headers.end() - std::ssize(detail::letter_headers)}};
  if (origin->time == -1)
    return restored;
  if (time == restored_time::original)
    restored.timestamp.emplace(std::chrono::milliseconds{origin->time});
  else if (std::ranges::find(restored.headers, first_time_header, &header::name) == restored.headers.end())
    restored.headers.push_back({std::string{first_time_header}, std::to_string(origin->time)});
  return restored;
}

} // namespace weir
