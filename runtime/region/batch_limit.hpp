// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/time.hpp>

#include <algorithm>
#include <cstddef>
#include <limits>

namespace weir::detail {

/// Keeps a region's batches so small that a slow stage finishes those in flight within a drain's timeout. There is no
/// limit until a drain has been late.
class batch_limit {
public:
  /// `batches` is the most batches that can be in flight.
  batch_limit(milliseconds timeout, std::size_t batches)
      : timeout_{timeout}, batches_{std::max<std::size_t>(batches, 1)} {}

  /// A drain was late, and the largest batch in flight had that many records. Returns whether batches can shrink.
  bool shrink(std::size_t largest) {
    if (largest < 2)
      return false;
    records_ = std::max<std::size_t>(std::min(largest, records_) / 8, 1);
    return true;
  }

  /// A drain of `records` has taken `time`. Returns whether the limit has risen.
  bool grow(std::size_t records, instant::duration time) {
    constexpr double max_records = 1e9;
    using seconds = std::chrono::duration<double>;
    const auto share = seconds{timeout_} / 2 / std::max<seconds>(time, milliseconds{1});
    const auto fitting = static_cast<std::size_t>(
        std::min(static_cast<double>(records) * share / static_cast<double>(batches_), max_records));
    if (fitting <= records_)
      return false;
    records_ = fitting;
    return true;
  }

  [[nodiscard]] std::size_t records() const { return records_; }

private:
  milliseconds timeout_;
  std::size_t batches_;
  std::size_t records_ = std::numeric_limits<std::size_t>::max();
};

} // namespace weir::detail
