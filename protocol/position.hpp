// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <iosfwd>
#include <map>
#include <string>
#include <vector>

namespace weir {

/// A place in a partition's log. As a position or a commit, it names the next record to read.
struct offset {
  std::int64_t value = 0; ///< Kafka's number for the place.

  /// Orders offsets as the log does.
  friend auto operator<=>(offset, offset) = default;
  /// Gives the offset that is `distance` further on.
  friend offset operator+(offset from, std::int64_t distance) { return {from.value + distance}; }
  /// Gives the distance between two offsets, which can be more than the number of records between them.
  friend std::int64_t operator-(offset to, offset from) { return to.value - from.value; }
};

/// Stands for an offset that is not known yet.
inline constexpr offset no_offset{-1};

/// One uninterrupted run of delivery from a partition. A later run has a greater epoch.
enum class epoch : std::uint64_t {};

/// Kafka's time: milliseconds since 1970, in UTC.
using timestamp = std::chrono::sys_time<std::chrono::milliseconds>;

/// One partition of one topic.
struct topic_partition {
  std::string topic;          ///< The topic's name.
  std::int32_t partition = 0; ///< The partition's number, from 0.

  /// Orders by topic, and then by partition.
  friend auto operator<=>(const topic_partition&, const topic_partition&) = default;
};

/// Partitions of any topics.
using partition_list = std::vector<topic_partition>;
/// An offset for each of some partitions.
using offset_map = std::map<topic_partition, offset>;

/// Gives `orders[3]`.
std::string to_string(const topic_partition& source);

/// Names the first few partitions, and counts the rest.
std::string to_string(const partition_list& sources);

/// Writes the offset's number.
std::ostream& operator<<(std::ostream& out, offset position);
/// Writes what `to_string` gives.
std::ostream& operator<<(std::ostream& out, const topic_partition& source);

} // namespace weir
