// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/offsets/start_marker.hpp>

#include <re2/re2.h>

#include <algorithm>

namespace weir::detail {

offset start_offset(const consumer_options& options, std::int32_t partition) {
  const auto index = std::ranges::find(options.partitions, partition) - options.partitions.begin();
  return options.start_offsets.at(static_cast<std::size_t>(index));
}

std::string describe_start(const consumer_options& options, std::int32_t partition) {
  const auto replay = options.replay.empty() ? "" : '#' + options.replay;
  switch (options.start_position) {
    case start_position::beginning:
      return "beginning" + replay;
    case start_position::end:
      return "end" + replay;
    case start_position::time:
      return "time:" + std::to_string(options.start_time.value_or(timestamp{}).time_since_epoch().count()) + replay;
    case start_position::offset:
      return "offset:" + std::to_string(start_offset(options, partition).value) + replay;
    case start_position::committed:
      break;
  }
  return "default";
}

std::string to_metadata(const start_marker& marker) {
  return "weir1;start=" + marker.start + ";partitions=" + std::to_string(marker.partitions) +
         (marker.topic_id.empty() ? "" : ";topic=" + marker.topic_id);
}

std::optional<start_marker> parse_marker(std::string_view metadata) {
  static const auto& form = *new RE2{R"(weir\d+;start=([^;]+);partitions=(\d+)(?:;topic=([^;]*))?(?:;.*)?)"};
  start_marker marker;
  if (!RE2::FullMatch({metadata.data(), metadata.size()}, form, &marker.start, &marker.partitions, &marker.topic_id))
    return std::nullopt;
  return marker;
}

} // namespace weir::detail
