// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/record_block.hpp>
#include <weir/protocol/detail/timed/event_time.hpp>

/// The value of a record in a rekey topic. It has any number of one sender's records, because a Kafka record for each
/// would cost several times as much, and then says how far that sender has come.
namespace weir::detail {

struct [[gnu::packed]] rekey_head {
  std::uint8_t version = 1;
  std::uint32_t mark = 0x72696577; ///< `weir`, which tells a later version from another program's record.
  std::int32_t sender = 0;
  std::uint64_t first = 0; ///< The number of its first record. Numbers count up for each sender and partition.
  std::uint32_t count = 0;
  event_time written_at = 0;  ///< The sender's wall clock.
  event_time clock = no_time; ///< No later record of the sender has a lower stamp.
  event_time quiet_as_of =
      no_time;               ///< The time on the wall clock until which the sender's inputs are known to be quiet.
  std::uint8_t is_ended = 0; ///< The sender can do no more before `until_end` stops.
};

/// The stamp is the sender's watermark, and the timestamp of `data` its event time.
struct stamped_record {
  event_time stamp = no_time;
  raw_record data{};
};

void append_stamped(std::string& out, const stamped_record& next);

/// Takes the first record off `rest`, and returns false if that is damaged.
bool take_stamped(std::string_view& rest, stamped_record& next);

/// Checks a value, and takes its head off it. A later version is `errc::unsupported`.
expected<rekey_head> take_rekey_head(std::string_view& value, std::int32_t senders);

} // namespace weir::detail
