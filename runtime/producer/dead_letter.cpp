// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/producer/dead_letter.hpp>

namespace weir::detail {

record_set make_dead_letter(const std::string& topic, const packed_batch& batch, const record_failure& cause) {
  constexpr std::size_t longest_reason = 1000;
  record_set letter;
  letter.mark_verbatim();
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
    raw.timestamp = -1; // With the old timestamp, retention could delete the letter at once.
    letter.add({topic, any_partition, raw});
  }
  return letter;
}

} // namespace weir::detail
