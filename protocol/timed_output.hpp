// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/timed/event_time.hpp>
#include <weir/protocol/record.hpp>

#include <stdexcept>

namespace weir {

namespace detail {
template <class Key, class Value>
class output_sender;
} // namespace detail

/// A timer that has fallen due.
template <class Key>
struct timer {
  std::optional<Key> key; ///< The key of the state that has set it; empty in a `per_partition` stage.
  timestamp at;           ///< The time for which it was set.
  bool is_wall = false;   ///< Whether `set_wall_timer` has set it.
};

/// Takes what a handler of a `timed_stream` derives from one record or timer. Nothing takes effect unless the handler
/// ends as done. A time outside the years 1 to 9999 throws `std::out_of_range`.
template <class Key, class Value>
class timed_output {
public:
  /// An output cannot be copied, because what a handler emitted to a copy would be lost.
  timed_output(const timed_output&) = delete;
  timed_output& operator=(const timed_output&) = delete;
  ~timed_output() = default;

  /// Adds a derived record, with the time of the record or timer. That of a wall timer is the watermark.
  void emit(std::optional<Key> key, std::optional<Value> value, const std::vector<header>& headers = {}) {
    if (emitted_ == records_.size())
      records_.emplace_back();
    auto& next = records_[emitted_++];
    next.key = std::move(key);
    next.value = std::move(value);
    next.headers = headers;
    next.timestamp = time_;
  }

  /// Adds a derived record with another time.
  void emit_at(timestamp time, std::optional<Key> key, std::optional<Value> value,
               const std::vector<header>& headers = {}) {
    check(time);
    emit(std::move(key), std::move(value), headers);
    records_[emitted_ - 1].timestamp = time;
  }

  /// In a stage with state: removes the state that the handler was given, once it has returned. Its timers stay.
  void forget_state() { forgets_ = true; }

  /// Has the stage's timer handler called for this key once the watermark has reached `time`. A key has one timer for
  /// each time.
  void set_timer(timestamp time) { timers_.push_back({check(time), false, true}); }
  /// Cancels this key's timer for `time`, if there is one.
  void cancel_timer(timestamp time) { timers_.push_back({check(time), false, false}); }
  /// As `set_timer`, but on the wall clock.
  void set_wall_timer(timestamp time) { timers_.push_back({check(time), true, true}); }
  /// Cancels this key's wall timer for `time`, if there is one.
  void cancel_wall_timer(timestamp time) { timers_.push_back({check(time), true, false}); }

  /// The stage's clock: no record before this time is expected any more.
  [[nodiscard]] timestamp watermark() const { return watermark_; }
  /// The wall clock, which a test can set.
  [[nodiscard]] timestamp wall_time() const { return wall_time_; }

private:
  friend class detail::output_sender<Key, Value>;

  struct timer_change {
    detail::event_time at;
    bool is_wall;
    bool is_set;
  };

  timed_output() = default;

  static detail::event_time check(timestamp time) {
    if (!detail::is_plausible(detail::to_event_time(time)))
      throw std::out_of_range{"weir: the time " + detail::format_event_time(detail::to_event_time(time)) +
                              " is outside the years 1 to 9999"};
    return detail::to_event_time(time);
  }

  std::vector<record<Key, Value>> records_; ///< Those behind `emitted_` only keep their memory.
  std::size_t emitted_ = 0;
  std::vector<timer_change> timers_;
  timestamp time_;
  timestamp watermark_;
  timestamp wall_time_;
  bool forgets_ = false;
};

} // namespace weir
