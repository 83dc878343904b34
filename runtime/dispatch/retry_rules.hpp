// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>
#include <weir/runtime/base/time.hpp>

#include <random>

namespace weir::detail {

/// How long a record waits before it comes again. A consumer and the pools that it feeds share these.
struct retry_rules {
  milliseconds backoff{};
  milliseconds max_backoff = 128 * backoff;
  double jitter = 0; ///< From 0 to 1.
  milliseconds max_outage{};

  static retry_rules of(const consumer_options& options) {
    return {options.retry_backoff, options.max_retry_backoff.value_or(std::min(128 * options.retry_backoff, forever)),
            static_cast<double>(options.retry_jitter) / 100, options.max_outage};
  }

  /// The wait after a failure that follows `earlier` others. The jitter adds to it, or at the cap takes from it.
  [[nodiscard]] instant::duration wait(std::int64_t earlier, std::minstd_rand& random) const {
    using exact = std::chrono::duration<double, std::milli>;
    const auto doubled = exact{backoff} * static_cast<double>(std::uint64_t{1} << std::min<std::int64_t>(earlier, 60));
    const auto longest = std::min<exact>(doubled * (1 + jitter), max_backoff);
    const auto shortest = std::max<exact>(longest / (1 + jitter), backoff);
    return std::chrono::round<instant::duration>(shortest +
                                                 (longest - shortest) * std::uniform_real_distribution{}(random));
  }
};

} // namespace weir::detail
