// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/time.hpp>

#include <algorithm>
#include <mutex>

namespace weir::detail {

/// A rate limit that pollers share. Each is charged after it has sent, and waits until the rate covers all that was
/// sent by then. So the pollers alternate, and none can starve.
class rate_limit {
public:
  explicit rate_limit(double records_per_second) : rate_{records_per_second} {}

  [[nodiscard]] double rate() const { return rate_; }

  /// The most records to send at once: those of a twentieth of a second.
  [[nodiscard]] std::size_t slice() const { return static_cast<std::size_t>(std::max(rate_ / 20, 1.0)); }

  /// Returns when the caller may send again.
  instant charge(std::size_t records, instant now) { return charge(paid_at_, records, now); }

  /// A pool calls its handler later than the poller sends, and again for each retry. So the calls have an account of
  /// their own, at the same rate.
  instant charge_calls(std::size_t records, instant now) { return charge(calls_paid_at_, records, now); }

private:
  instant charge(instant& paid_at, std::size_t records, instant now) {
    constexpr milliseconds slack{50}; // A timer that is late by less than this costs no throughput.
    const std::chrono::duration<double> cost{static_cast<double>(records) / rate_};
    const std::scoped_lock lock{mutex_};
    paid_at = (now - slack > paid_at ? now : paid_at) + std::chrono::ceil<instant::duration>(cost);
    return paid_at;
  }

  double rate_;
  std::mutex mutex_;
  instant paid_at_;
  instant calls_paid_at_;
};

} // namespace weir::detail
