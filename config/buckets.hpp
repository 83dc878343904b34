// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <vector>

namespace weir {

/// A bucket, and its part of a topic's partitions. The parts of all buckets add up to 100.
struct bucket_share {
  std::string name;         ///< The name with which the keys of the bucket's records start.
  std::int64_t percent = 0; ///< The bucket's part of the partitions, from 1 to 100.
};

/// All buckets of one topic.
using bucket_shares = std::vector<bucket_share>;

/// Where a record goes whose key names no bucket.
enum class unknown_bucket : std::uint8_t {
  spread, ///< To any partition of the topic.
  last,   ///< To the last bucket of the layout, which is the smallest.
  refuse, ///< Nowhere: sending the record fails.
};

/// The consecutive partitions that belong to one bucket.
struct bucket_range {
  std::string name;       ///< The bucket's name.
  std::int32_t first = 0; ///< Its lowest partition.
  std::int32_t count = 0; ///< The number of its partitions.
  /// Compares all members.
  friend bool operator==(const bucket_range&, const bucket_range&) = default;
};

/// Shares a topic's partitions out as the Java bucket-priority-pattern does, the largest bucket first.
/// Refuses bad shares, and a layout that leaves a bucket empty.
expected<std::vector<bucket_range>> bucket_layout(const bucket_shares& shares, std::int32_t partitions);

namespace detail {

/// Refuses bad names and percentages. An empty list is valid.
expected<void> check_shares(const bucket_shares& shares);

/// Like `bucket_layout`, for shares that have been checked. A bucket may come out empty.
std::vector<bucket_range> lay_out(bucket_shares shares, std::int32_t partitions);

} // namespace detail

} // namespace weir
