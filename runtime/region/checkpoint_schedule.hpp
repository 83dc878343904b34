// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/region_effects.hpp>

namespace weir::detail {

/// Says when an epoch needs its next checkpoint: after the period, after enough records, or before its tasks change.
class checkpoint_schedule {
public:
  checkpoint_schedule(const region_rules& rules, instant now) : rules_{&rules}, next_periodic_{now + rules.period} {}

  [[nodiscard]] instant next_periodic() const { return next_periodic_; }

  [[nodiscard]] bool is_due(instant now) const {
    return regroup_ == regroup::wanted || now >= next_periodic_ ||
           (rules_->trigger_count > 0 && delivered_ >= rules_->trigger_count) || is_urgent_;
  }

  /// Makes a checkpoint due at once.
  void request_early() { is_urgent_ = true; }

  /// If records were skipped because they had used up their attempts, a checkpoint is due at once, so that later resets
  /// need not replay them.
  void note_batch(std::size_t records, bool has_skipped) {
    delivered_ += static_cast<std::int64_t>(records);
    is_urgent_ = is_urgent_ || has_skipped;
  }

  /// Asks for a checkpoint, and for a new epoch with other tasks after it.
  void request_regroup() { advance(regroup::none, regroup::wanted); }
  /// Whether the checkpoint that is under way is the last of the epoch.
  [[nodiscard]] bool is_last_checkpoint() const { return regroup_ == regroup::checkpointing; }
  [[nodiscard]] bool is_regroup_due() const { return regroup_ == regroup::due; }

  void note_checkpoint_begun() { advance(regroup::wanted, regroup::checkpointing); }

  void note_drained(instant now) {
    delivered_ = 0;
    is_urgent_ = false;
    next_periodic_ = now + rules_->period;
  }

  void note_checkpoint_stored() { advance(regroup::checkpointing, regroup::due); }

private:
  enum class regroup : std::uint8_t { none, wanted, checkpointing, due };

  void advance(regroup from, regroup to) {
    if (regroup_ == from)
      regroup_ = to;
  }

  const region_rules* rules_;
  instant next_periodic_;
  std::int64_t delivered_ = 0; ///< Records since the last drain.
  bool is_urgent_ = false;
  regroup regroup_ = regroup::none;
};

} // namespace weir::detail
