// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/position.hpp>

#include <optional>
#include <string_view>

namespace weir::detail {

/// Where and when a record was written.
struct record_sample {
  offset at;
  timestamp time;

  friend bool operator==(const record_sample&, const record_sample&) = default;
};

/// States that no record before an offset is as new as a time, as Kafka once answered. Appending, retention and
/// compaction all leave that true. So a record that contradicts the mark was written after the log was truncated or its
/// topic replaced. This works with any broker and any librdkafka.
struct log_mark {
  timestamp time;
  offset before;
  /// A record that Kafka had then. It shows a new log whose records are older, but compaction may remove it too.
  std::optional<record_sample> sample{};

  friend bool operator==(const log_mark&, const log_mark&) = default;
};

/// The form that a region stores, such as `1;1700000000000;42`. It begins with its version, and may end with the
/// sample's offset and time.
std::string to_text(const log_mark& mark);

/// Gives nothing for another version's text.
std::optional<log_mark> parse_log_mark(std::string_view text);

} // namespace weir::detail
