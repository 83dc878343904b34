// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/admin/group_report.hpp>

#include <deque>

namespace weir::detail {

/// How fast a lag changes. The rates are offsets a second, and are absent until two reports have shown them.
struct lag_rates {
  std::optional<double> written{};
  std::optional<double> committed{};

  /// When `lag` will be gone at these rates. Absent if they are not known, or do not make it shrink.
  [[nodiscard]] std::optional<milliseconds> time_to_catch_up(std::int64_t lag) const;
};

/// Finds rates in a group's successive reports. Commits move in steps, which are 5 s apart for most clients, so the
/// rates are those of the last half minute.
class lag_trend {
public:
  void add(const group_report& report);

  /// An offset that goes back, as after a reset, begins its partition's rates anew.
  [[nodiscard]] lag_rates of(const topic_partition& source) const;

  /// The sums over the partitions that have a commit.
  [[nodiscard]] lag_rates total() const;

  /// When the last partition will have caught up, or `never`. Absent if that is not known. A partition counts as caught
  /// up if no record waits in it, or if its lag is no more than what it commits in one step.
  [[nodiscard]] std::optional<milliseconds> time_to_catch_up(const group_report& report) const;

  static constexpr milliseconds never = milliseconds::max();

private:
  struct sample {
    instant taken;
    offset commit;
    offset end;
  };

  std::map<topic_partition, std::deque<sample>> samples_;
};

} // namespace weir::detail
