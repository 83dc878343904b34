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
  std::int64_t value = 0;

  friend auto operator<=>(offset, offset) = default;
  friend offset operator+(offset from, std::int64_t distance) { return {from.value + distance}; }
  friend std::int64_t operator-(offset to, offset from) { return to.value - from.value; }
};

/// Stands for an offset that is not known yet.
inline constexpr offset no_offset{-1};

/// One uninterrupted run of delivery from a partition. A later run has a greater epoch.
enum class epoch : std::uint64_t {};

/// Kafka's time: milliseconds since 1970, in UTC.
using timestamp = std::chrono::sys_time<std::chrono::milliseconds>;

struct topic_partition {
  std::string topic;
  std::int32_t partition = 0;

  friend auto operator<=>(const topic_partition&, const topic_partition&) = default;
};

using partition_list = std::vector<topic_partition>;
using offset_map = std::map<topic_partition, offset>;

/// Gives `orders[3]`.
std::string to_string(const topic_partition& source);

/// Names the first few partitions, and counts the rest.
std::string to_string(const partition_list& sources);

std::ostream& operator<<(std::ostream& out, offset position);
std::ostream& operator<<(std::ostream& out, const topic_partition& source);

} // namespace weir
