// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/producer/dead_letter.hpp>

namespace weir::detail {

void add_dead_letter(record_set& letters, const std::string& topic, const topic_partition& source, raw_record raw,
                     const record_failure& cause, bool may_redrive) {
  constexpr std::size_t longest_reason = 1000;
  const std::array values{source.topic,
                          std::to_string(source.partition),
                          std::to_string(cause.at.value),
                          std::to_string(raw.timestamp),
                          cause.reason.substr(0, longest_reason),
                          std::to_string(cause.attempts)};
  std::string headers{raw.headers};
  if (!may_redrive)
    pack_header(headers, no_redrive_header, "1");
  for (std::size_t i = 0; i < values.size(); ++i)
    pack_header(headers, letter_headers.at(i), values.at(i));
  raw.headers = headers;
  raw.timestamp = -1; // With the old timestamp, retention could delete the letter at once.
  letters.mark_verbatim();
  letters.add({topic, any_partition, raw});
}

record_set make_dead_letter(const std::string& topic, const packed_batch& batch, const record_failure& cause) {
  record_set letter;
  for (auto rest = batch.records->bytes(); !rest.empty() && letter.size() == 0;)
    if (const auto raw = record_block::read(rest); raw.offset == cause.at)
      add_dead_letter(letter, topic, batch.source, raw, cause);
  return letter;
}

} // namespace weir::detail
