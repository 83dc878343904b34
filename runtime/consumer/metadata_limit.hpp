// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/offsets/done_metadata.hpp>

#include <algorithm>

namespace weir::detail {

/// Finds out how much commit metadata the brokers take. Asking for their setting would need a right on the cluster, so
/// it pads a commit to the size that it hopes for, and lowers that size whenever Kafka refuses.
class metadata_limit {
public:
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  /// Whether no commit of this size has been stored yet.
  [[nodiscard]] bool is_untried() const { return bytes_ > taken_; }

  void note_taken(std::size_t size) { taken_ = std::max(taken_, size); }

  /// Returns false if no done set can be the cause.
  bool note_refused(std::size_t size) {
    constexpr std::size_t min_bytes = 64;
    if (bytes_ == 0)
      return false;
    taken_ = 0;
    while (bytes_ >= size && bytes_ > 0)
      bytes_ = bytes_ > min_bytes ? bytes_ / 2 : 0;
    return true;
  }

private:
  std::size_t bytes_ = default_metadata_bytes;
  std::size_t taken_ = 0;
};

} // namespace weir::detail
