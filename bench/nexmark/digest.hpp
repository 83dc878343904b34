// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace weir::bench::nexmark {

/// The count of some results, and a checksum of all their bytes that does not depend on their order.
struct digest {
  std::int64_t count = 0;
  std::uint64_t checksum = 0;

  /// One result's part in the checksum. It is no sum of two hashes, so that swapped values show.
  static std::uint64_t part_of(std::string_view key, std::string_view value) {
    const std::hash<std::string_view> hash;
    return (hash(key) | 1U) * hash(value);
  }

  void add(std::string_view key, std::string_view value) {
    ++count;
    checksum += part_of(key, value);
  }

  friend bool operator==(const digest&, const digest&) = default;
};

} // namespace weir::bench::nexmark
