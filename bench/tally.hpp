// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstdint>
#include <iostream>
#include <latch>
#include <string_view>
#include <vector>

namespace weir::bench {

/// A key's or value's part in a checksum: its size, its first byte and its last.
inline std::int64_t weight_of(std::string_view field) {
  if (field.empty())
    return 0;
  return std::ssize(field) + static_cast<unsigned char>(field.front()) + static_cast<unsigned char>(field.back());
}

/// A record's part in the checksum of a topic.
inline std::int64_t checksum_of(std::int32_t partition, std::int64_t offset, std::string_view key, const auto& value) {
  return (offset + partition + 1) * (weight_of(key) + weight_of(value));
}

/// Sums a checksum, and says when the first and the last record pass. Each partition belongs to one thread.
class tally {
public:
  tally(std::int32_t partitions, std::int64_t records_in_each)
      : sums_(static_cast<std::size_t>(partitions)), last_{records_in_each - 1}, open_{partitions} {}

  [[nodiscard]] std::int32_t partitions() const { return static_cast<std::int32_t>(sums_.size()); }
  [[nodiscard]] std::int64_t records_in_each() const { return last_ + 1; }

  /// Returns whether the partition has ended.
  bool add(std::int32_t partition, std::int64_t offset, std::string_view key, const auto& value) {
    sums_[static_cast<std::size_t>(partition)].value += checksum_of(partition, offset, key, value);
    if (offset == 0 && !has_begun_.test_and_set())
      std::cout << "first\n" << std::flush;
    if (offset == last_)
      open_.count_down();
    return offset == last_;
  }

  void await() const {
    open_.wait();
    std::int64_t checksum = 0;
    for (const auto& next : sums_)
      checksum += next.value;
    std::cout << "last " << checksum << '\n' << std::flush;
  }

private:
  struct alignas(128) padded_sum {
    std::int64_t value = 0;
  };

  std::vector<padded_sum> sums_;
  std::int64_t last_;
  std::atomic_flag has_begun_;
  std::latch open_;
};

} // namespace weir::bench
