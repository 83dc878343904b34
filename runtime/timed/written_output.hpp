// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/task_record.hpp>

namespace weir::detail {

/// Says which steps of a task that catches up have their output in Kafka already. The records of the application's
/// topics do not need it, because their offsets say that.
class written_output {
public:
  /// `committed` is the place that the group's commit names, as far as that is trusted.
  written_output(const task_record& stored, const clock_position& committed)
      : to_{committed == stored.position ? stored.written_to : std::max(stored.written_to, committed)} {}

  /// False if the task is not behind, or if the commit is of a region without time.
  [[nodiscard]] bool is_known() const { return to_ != clock_position{}; }
  /// The results of the timers up to this watermark may be written.
  [[nodiscard]] event_time watermark() const { return to_.next_watermark(); }

  /// These three are for the next step of a task that is at `at`.
  [[nodiscard]] bool has_record(const clock_position& at) const {
    return std::pair{at.watermark, at.records} < std::pair{to_.watermark, to_.records};
  }
  [[nodiscard]] bool has_timer(const clock_position& at) const {
    return std::pair{at.watermark, at.timers} < std::pair{to_.watermark, to_.timers};
  }
  [[nodiscard]] bool has_rekeyed(const clock_position& at) const { return at.rekeyed < to_.rekeyed; }
  [[nodiscard]] bool has_wall_timer(event_time time) const { return time <= to_.wall_time; }

  /// Whether a task that has just taken a re-keyed record, while it catches up, can still have taken the same ones as
  /// the earlier run.
  [[nodiscard]] bool fits(const clock_position& at) const {
    if (at.rekeyed == to_.rekeyed)
      return at.senders == to_.senders;
    return has_rekeyed(at) || at.watermark >= to_.watermark;
  }

  /// A record without written output may set a wall timer in the past.
  void note_new_record() { to_.wall_time = no_time; }

  /// What a task at `at` must store of this.
  [[nodiscard]] clock_position rest(const clock_position& at) const {
    return has_record(at) || has_timer(at) || has_rekeyed(at) || to_.wall_time != no_time ? to_ : clock_position{};
  }

  /// What the commit of a task at `at` must say.
  [[nodiscard]] clock_position with(const clock_position& at) const {
    auto furthest = std::max(at, to_);
    furthest.wall_time = std::max(at.wall_time, to_.wall_time);
    const auto& fuller = has_rekeyed(at) ? to_ : at;
    furthest.rekeyed = fuller.rekeyed;
    furthest.senders = fuller.senders;
    return furthest;
  }

private:
  clock_position to_;
};

} // namespace weir::detail
