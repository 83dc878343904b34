// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/runtime/base/time.hpp>

#include <algorithm>
#include <optional>

namespace weir::detail {

/// Decides whether, and when, one poller that has failed starts again.
class restart_policy {
public:
  restart_policy(std::int64_t limit, milliseconds backoff) : limit_{limit}, backoff_{backoff} {}

  void note_start(instant now) { started_ = now; }

  /// Gives the wait before the next start, or nothing if the failure is final.
  std::optional<milliseconds> note_failure(errc cause, bool has_delivered, instant now) {
    constexpr std::int64_t max_doublings = 6;
    // A run of a minute resets the count. A listener that never answers takes longer than that to fail, so its failure
    // resets the count only if the poller has delivered.
    if (now - started_ >= std::chrono::minutes{1} && (has_delivered || cause != errc::actor_failed))
      in_a_row_ = 0;
    // The user asked for a stop at a malformed or failed record, and a fenced poller would fence its successor again.
    if (in_a_row_ >= limit_ || cause == errc::malformed_record || cause == errc::record_failed ||
        cause == errc::fenced || cause == errc::unsupported)
      return std::nullopt;
    return std::min<milliseconds>(backoff_, std::chrono::days{1}) * (1 << std::min(in_a_row_++, max_doublings));
  }

  [[nodiscard]] std::int64_t in_a_row() const { return in_a_row_; }

private:
  std::int64_t limit_;
  milliseconds backoff_;
  std::int64_t in_a_row_ = 0;
  instant started_;
};

} // namespace weir::detail
