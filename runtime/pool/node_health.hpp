// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/dispatch/retry_rules.hpp>

namespace weir::detail {

/// Tells whether the failures on one node are those of its records, or of the node and what it depends on.
///
/// A bad record fails again and again, so a retry that fails shows little. What counts is how records fare on their
/// first attempt there: when most of those fail, the node is *in doubt*, and its failures use no attempts. When nothing
/// at all succeeds there, it is *set aside*, and gets only one record now and then, as a probe.
class node_health {
public:
  void note_successes(std::size_t count, std::size_t at_first_attempt) {
    successes_in_a_row_ += count;
    suspicion_ = successes_in_a_row_ >= successes_to_clear
                     ? 0
                     : suspicion_ - std::min(suspicion_, success_weight * at_first_attempt);
    failures_in_a_row_ = probes_ = 0;
    doubted_since_ = is_in_doubt() ? doubted_since_ : never;
  }

  /// A handler that `names_wait` is in control of that record, so it takes ten times as many such failures to set the
  /// node aside.
  void note_failure(bool is_first_attempt, bool names_wait, const retry_rules& rules, instant now) {
    rules_ = rules;
    successes_in_a_row_ = 0;
    suspicion_ = std::min(suspicion_ + (is_first_attempt ? 1 : 0), 2 * failures_for_doubt);
    doubted_since_ = is_in_doubt() ? std::min(doubted_since_, now) : never;
    failures_in_a_row_ += names_wait ? 1 : failure_weight;
    if (is_set_aside() && probes_ == 0)
      note_probe(now);
  }

  /// The wait between probes doubles, up to ten backoffs. A longer one would delay the records that are sound.
  void note_probe(instant now) {
    const auto backoffs = std::min<std::int64_t>(std::int64_t{1} << std::min<std::size_t>(probes_++, 4), 10);
    next_probe_ = deadline_after(now, std::min(rules_.backoff * backoffs, rules_.max_backoff));
  }

  [[nodiscard]] bool is_in_doubt() const { return suspicion_ >= failures_for_doubt; }
  [[nodiscard]] bool is_set_aside() const {
    return is_in_doubt() && failures_in_a_row_ >= failures_for_doubt * failure_weight;
  }
  [[nodiscard]] instant next_probe() const { return next_probe_; }

  /// Whether it is in doubt, and has not been for longer than `max_outage`.
  [[nodiscard]] bool has_outage(instant now) const { return is_in_doubt() && now - doubted_since_ < rules_.max_outage; }

private:
  static constexpr std::size_t failures_for_doubt = 5;
  static constexpr std::size_t success_weight = 3; ///< So doubt lasts while more than three in four fail.
  static constexpr std::size_t failure_weight = 10;
  static constexpr std::size_t successes_to_clear = 3;

  retry_rules rules_;
  std::size_t suspicion_ = 0;
  std::size_t successes_in_a_row_ = 0;
  std::size_t failures_in_a_row_ = 0;
  std::size_t probes_ = 0;
  instant doubted_since_ = never;
  instant next_probe_;
};

} // namespace weir::detail
