// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/dispatch/retry_rules.hpp>

namespace weir::detail {

/// Where records are rare, one uses up its attempts before enough others have come to show an outage. This class says
/// how long a pool waits for them before it gives a record up.
class outage_watch {
public:
  void note_success(instant now) {
    last_success_ = now;
    failed_records_ = 0;
  }

  /// A record has failed for the first time.
  void note_failed_record(instant now) {
    last_failed_record_ = now;
    ++failed_records_;
  }

  /// Whether several records in a row have failed, and more may follow. Each further one makes the wait longer.
  [[nodiscard]] bool suspects_outage(const retry_rules& rules, instant now) const {
    return failed_records_ > 1 && now - last_failed_record_ < patience(rules, failed_records_ - 1);
  }

  /// The earliest time for a record's last attempt. It is late if nothing has succeeded around its first failure.
  [[nodiscard]] instant last_attempt_at(instant failing_since, const retry_rules& rules) const {
    constexpr std::int64_t recent_backoffs = 10;
    const bool is_quiet =
        !last_success_ || failing_since - *last_success_ > std::min(rules.backoff * recent_backoffs, forever);
    return is_quiet ? deadline_after(failing_since, std::min(patience(rules, 1), rules.max_backoff)) : failing_since;
  }

private:
  static milliseconds patience(const retry_rules& rules, std::int64_t records) {
    constexpr std::int64_t backoffs_per_record = 100;
    constexpr std::int64_t max_records = 4; // With more, a node is in doubt anyway.
    return std::min(rules.backoff * backoffs_per_record * std::min(records, max_records), rules.max_outage);
  }

  std::optional<instant> last_success_;
  instant last_failed_record_;
  std::int64_t failed_records_ = 0;
};

} // namespace weir::detail
