// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/timed/event.hpp>
#include <weir/actors/detail/timed/key_placement.hpp>
#include <weir/protocol/timed_output.hpp>

namespace weir::detail {

/// Gives a handler its `timed_output`, and then carries out what the handler has asked for.
template <class Key, class Value>
class output_sender {
public:
  /// `placed` is that of `is_key_moved`.
  output_sender(stage_context& context, int placed) : context_{&context}, placed_{placed}, results_{context} {}

  timed_output<Key, Value>& begin(event_time time) {
    out_.emitted_ = 0;
    out_.timers_.clear();
    out_.forgets_ = false;
    out_.time_ = to_timestamp(time);
    out_.watermark_ = to_timestamp(context_->watermark());
    out_.wall_time_ = to_timestamp(context_->task.wall_time);
    return out_;
  }

  [[nodiscard]] bool forgets() const { return out_.forgets_; }

  /// The timers are null in a stage without a timer handler.
  void change_timers(stage_context::timers* in_event_time, stage_context::timers* in_wall_time,
                     std::optional<std::string_view> key) {
    for (const auto& next : out_.timers_) {
      auto* timers = next.is_wall ? in_wall_time : in_event_time;
      if (!timers)
        context_->stop(errc::invalid_option,
                       "sets or cancels a timer, but has no timer handler; give one to per_key or per_partition");
      if (next.is_set)
        context_->set_timer(*timers, next.at, key);
      else
        timers->queue.change(next.at, key, false);
    }
  }

  /// `cause` is the key of the record or timer.
  template <class From>
  void send(const std::optional<From>& cause, bool is_cause_changed) {
    for (auto& next : std::span{out_.records_}.first(out_.emitted_)) {
      bool is_changed = is_cause_changed;
      call_guarded(*context_, [&] { is_changed = is_changed || is_key_moved(cause, next.key, placed_); });
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `emit` has set it.
      results_.send(next, to_event_time(next.timestamp.value()), is_changed);
    }
  }

private:
  stage_context* context_;
  int placed_;
  timed_output<Key, Value> out_;
  event_sender<Key, Value> results_;
};

} // namespace weir::detail
