// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/timed/stage_state.hpp>

namespace weir::detail {

/// The times of the versions that a table has of a key.
struct version_summary {
  event_time newest = no_time;
  event_time oldest = no_time; ///< It bounds scans, which would otherwise walk over the deleted ones.
  bool is_deleted = false;
};

template <bool Loads>
auto inspect(state_inspector<Loads>& f, version_summary& x) {
  return f(x.newest, x.oldest, x.is_deleted);
}

/// The times of a table's values, and its earlier versions as bytes. A version goes once no record that is on time can
/// need it.
class table_history {
public:
  table_history(stage_context& context, std::chrono::milliseconds history);

  /// The time of a key's newest version, which may be a deletion, or `no_time`.
  event_time newest(std::optional<std::string_view> key);
  void set_newest(std::optional<std::string_view> key, event_time time, bool is_deletion);

  /// Adds a version that a newer one has replaced. Without bytes it is a deletion.
  void add_earlier(std::optional<std::string_view> key, event_time time, std::optional<std::string_view> bytes);

  /// Gives the earlier version that holds at `time`, unless that is none or a deletion. The bytes last until the next
  /// call.
  std::optional<std::string_view> find_earlier(std::optional<std::string_view> key, event_time time);

private:
  [[nodiscard]] std::string entry_of(std::optional<std::string_view> key, event_time time) const;
  void prune(event_time at, std::optional<std::string_view> key);

  stage_context* context_;
  event_time kept_for_;
  key_index<version_summary> index_;
  task_entries earlier_;
  stage_context::timers* timers_;
  std::string found_;
};

} // namespace weir::detail
