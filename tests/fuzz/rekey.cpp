// SPDX-License-Identifier: Apache-2.0
// The value of a record in a rekey topic, which another program may have written.
#include "invariant.hpp"

#include <weir/runtime/timed/rekey_format.hpp>

using namespace weir::detail;
using weir::fuzz::require;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr std::int32_t senders = 3;
  auto rest = weir::fuzz::text_of(data, size);
  const auto head = take_rekey_head(rest, senders);
  if (!head)
    return 0;
  require(head->sender >= 0 && head->sender < senders, "the sender is one of the tasks");
  std::vector<weir::header> headers;
  for (std::uint32_t number = 0; number < head->count; ++number) {
    stamped_record next;
    require(take_stamped(rest, next), "each record that the head counts can be read");
    unpack_headers(next.data.headers, headers);

    std::string written;
    append_stamped(written, next);
    std::string_view again = written;
    stamped_record same;
    require(take_stamped(again, same) && again.empty() && same.stamp == next.stamp &&
                same.data.timestamp == next.data.timestamp && same.data.key == next.data.key &&
                same.data.value == next.data.value && same.data.headers == next.data.headers,
            "what is decoded can be written and read back");
  }
  require(rest.empty(), "the head counts all records");
  return 0;
}
