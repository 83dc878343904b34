// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <vector>

namespace weir {

/// A bucket, and its part of a topic's partitions. The parts of all buckets add up to 100.
struct bucket_share {
  std::string name;
  std::int64_t percent = 0;
};

using bucket_shares = std::vector<bucket_share>;

/// Where a record goes whose key names no bucket: to any partition, to the last bucket of the layout, or nowhere.
enum class unknown_bucket : std::uint8_t { spread, last, refuse };

struct bucket_range {
  std::string name;
  std::int32_t first = 0;
  std::int32_t count = 0;
  friend bool operator==(const bucket_range&, const bucket_range&) = default;
};

/// Shares a topic's partitions out as the Java bucket-priority-pattern does, the largest bucket first.
/// Refuses bad shares, and a layout that leaves a bucket empty.
expected<std::vector<bucket_range>> bucket_layout(const bucket_shares& shares, std::int32_t partitions);

namespace detail {

/// No buckets at all pass.
expected<void> check_shares(const bucket_shares& shares);

/// `shares` have been checked. A bucket may come out empty.
std::vector<bucket_range> lay_out(bucket_shares shares, std::int32_t partitions);

} // namespace detail

} // namespace weir
