// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/buckets.hpp>
#include <weir/config/detail/topic_pattern.hpp>
#include <weir/protocol/position.hpp>

#include <set>

namespace weir::detail {

enum class read_mode : std::uint8_t { undecided, subscription, assignment };

/// What a consumer reads. A subscription has topics and patterns, and an assignment has partitions.
struct selection {
  read_mode mode = read_mode::undecided;
  std::set<std::string> topics{};
  std::map<std::string, topic_pattern> patterns{}; ///< By their text.
  std::set<topic_partition> partitions{};
  bucket_shares buckets{};
  std::string bucket{}; ///< If it is set, only its part of the topic is read. That depends on the number of partitions.

  [[nodiscard]] bool includes(const topic_partition& source) const;

  /// The partitions that a subscription reads of a topic that has `count`.
  [[nodiscard]] bucket_range part_of(std::int32_t count) const;

  /// Whether some or all of a topic is read.
  [[nodiscard]] bool touches(const std::string& topic) const;

  /// The topics that are named, whole or by a partition.
  [[nodiscard]] std::set<std::string> named_topics() const;
};

} // namespace weir::detail
