// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstddef>

namespace weir::detail {

/// Chooses `fetch.max.bytes` so that a decoded fetch takes about `allowance` bytes.
///
/// Kafka limits compressed bytes, and a megabyte of those can decode to gigabytes. So fetches start tiny and grow while
/// what they decode to allows it. Kafka always sends at least one record batch, so no limit stalls a partition.
class fetch_sizer {
public:
  static constexpr std::size_t min = 1024;

  fetch_sizer(std::size_t allowance, std::size_t ceiling) : allowance_{allowance}, ceiling_{std::max(ceiling, min)} {}

  [[nodiscard]] std::size_t limit() const { return limit_; }

  /// A broker looks at every partition for each fetch, which small fetches of many partitions spend their time on. So
  /// they may borrow from the `room` that is left in the budget, though so little that all fetches under way fit it.
  void borrow(std::size_t partitions, std::size_t room, std::size_t brokers) {
    const auto wanted = std::max(partitions * worth_a_partition, allowance_) - allowance_;
    in_flight_batch_ = std::min(wanted, room / (4 * std::max<std::size_t>(brokers, 1)));
  }

  /// Notes that a response of `wire` bytes has decoded to `footprint` bytes.
  void observe(std::size_t wire, std::size_t footprint) {
    if (wire == 0 || footprint == 0)
      return;
    // What exceeds the limit is a header for each partition, or an oversized first batch, so it does not scale with the
    // limit.
    const auto used = std::min(wire, limit_);
    // Decoding is most of a well compressed fetch's time, and takes several times its size in buffers.
    const auto in_flight_batch = footprint > max_expansion * wire ? 0 : in_flight_batch_;
    const auto fitting = used * (allowance_ + in_flight_batch) / footprint;
    limit_ = std::clamp(std::min(fitting, std::max(limit_, 4 * used)), min, ceiling_);
  }

private:
  static constexpr std::size_t worth_a_partition = 16 << 10;
  static constexpr std::size_t max_expansion = 8;

  std::size_t allowance_;
  std::size_t ceiling_;
  std::size_t in_flight_batch_ = 0;
  std::size_t limit_ = min;
};

} // namespace weir::detail
