// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>
#include <weir/runtime/kafka/types.hpp>

#include <string_view>

namespace weir::detail {

/// The metadata of Weir's commits, such as `weir1;start=time:1700000000000;partitions=8`.
struct start_marker {
  /// The start position that has been applied, with its argument and replay name.
  std::string start;

  /// How many partitions there were when it was applied: in this topic, or in all that a pattern matches.
  std::int64_t partitions = 0;
  /// The id of the topic that the offset belongs to, if the client gives one.
  std::string topic_id{};
};

/// The entry of `start_offsets` for a partition.
offset start_offset(const consumer_options& options, std::int32_t partition);

/// Gives `start_marker::start` for a partition.
std::string describe_start(const consumer_options& options, std::int32_t partition);

std::string to_metadata(const start_marker& marker);

/// Gives nothing for another program's metadata. Unknown fields are passed over, so later versions can add some.
std::optional<start_marker> parse_marker(std::string_view metadata);

} // namespace weir::detail
