// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/timed/stage_state.hpp>

namespace weir::detail {

/// When a state expires, and the options under which that was set.
struct state_deadline {
  event_time at = 0;
  event_time ttl = 0;
  bool is_wall = false;
};

template <bool Loads>
auto inspect(state_inspector<Loads>& f, state_deadline& x) {
  return f(x.at, x.ttl, x.is_wall);
}

/// Deletes the states that have had no record for a stage's `ttl`. A key has one timer, which is set again if the key
/// was used meanwhile.
class state_expiry {
public:
  using eraser = std::function<void(std::optional<std::string_view> key)>;

  /// Without a `ttl`, it only gets rid of the deadlines that an earlier one has left.
  state_expiry(stage_context& context, std::optional<std::chrono::milliseconds> ttl, bool is_wall, eraser erase);

  /// If this is false, the calls below are not needed.
  [[nodiscard]] bool is_used() const { return is_used_; }

  /// Deletes the key's state if its time is up. A wall timer may come later than a record.
  void check(std::optional<std::string_view> key);

  /// The key has had a record with this time.
  void renew(std::optional<std::string_view> key, event_time time);
  /// A timer has left the key a state, which must expire too.
  void start(std::optional<std::string_view> key);

private:
  [[nodiscard]] event_time now() const { return is_wall_ ? context_->task.wall_time : context_->watermark(); }
  void fire(bool is_wall, event_time at, std::optional<std::string_view> key);

  stage_context* context_;
  event_time ttl_; ///< 0 for none.
  bool is_wall_;
  eraser erase_;
  key_index<state_deadline> deadlines_;
  stage_context::timers* timers_;
  stage_context::timers* wall_timers_;
  bool is_used_;
};

} // namespace weir::detail
