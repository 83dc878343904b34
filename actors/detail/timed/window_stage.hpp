// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/timed/late_records.hpp>
#include <weir/actors/detail/timed/stage_state.hpp>
#include <weir/config/windows.hpp>

namespace weir::detail {

/// Sends a window's state as a result or an update.
template <class Key, class State>
void send_window(event_sender<windowed<Key>, State>& to, const std::optional<Key>& key, event_time start,
                 event_time end, std::type_identity_t<std::optional<State>> state, event_time time) {
  auto& window = to.data.key ? *to.data.key : to.data.key.emplace();
  window.key = key;
  window.start = to_timestamp(start);
  window.end = to_timestamp(end);
  to.data.value = std::move(state);
  to.send(to.data, time);
}

/// Keeps a state for each key and tumbling or hopping window, and a timer that closes it.
template <class State, class Key, class Value, class Handler>
class window_stage final : public timed_stage {
public:
  window_stage(stage_context& context, const time_windows& windows, Handler handler, const copy_allowance& allowance)
      : context_{&context}, size_{windows.size.count()}, hop_{windows.hop.count()},
        offset_{windows.start_offset.count()}, grace_{windows.grace_period.count()}, handler_{std::move(handler)},
        states_{context, allowance},
        timers_{&context.add_timers(timer_kind::results, std::bind_front(&window_stage::close, this))},
        results_{context}, updates_{context, stream_kind::updates}, late_{context} {
    connect<Key, Value>(context, context.node.inputs, [this](const event<Key, Value>& next) { receive(next); });
  }

private:
  /// The start of the first window that ends after `time`.
  [[nodiscard]] event_time first_start(event_time time) const {
    const auto past_start = (time - size_ - offset_) % hop_;
    return time - size_ - past_start + (past_start < 0 ? 0 : hop_);
  }

  void receive(const event<Key, Value>& next) {
    const auto key = state_key_of(*context_, next);
    const auto first = first_start(next.time);
    const auto closed_to = context_->watermark() - grace_;
    states_.entry_of(key, first);
    for (auto start = first; start <= next.time; start += hop_)
      if (start + size_ > closed_to)
        add(next, key, start);
    if (first + size_ <= closed_to)
      late_.add(next);
  }

  void add(const event<Key, Value>& next, std::optional<std::string_view> key, event_time start) {
    const auto end = start + size_;
    const State* updated = nullptr;
    bool is_new = false;
    states_.update(states_.next_entry(start), [&](State& state, bool exists) {
      updated = &state;
      is_new = !exists;
      return judge_record(context_->task.verdicts(), context_->task.at, handler_, *next.data, state)
                 ? handled::keeps_state
                 : handled::not_done;
    });
    if (is_new)
      context_->set_timer(*timers_, end + grace_, key);
    if (updates_.is_connected())
      send_window(updates_, next.data->key, start, end, *updated, end - 1);
  }

  void close(event_time at, std::optional<std::string_view> key) {
    const auto end = at - grace_;
    decode_timer_key(*context_, key, key_);
    send_window(results_, key_, end - size_, end, states_.take(states_.entry_of(key, end - size_)), end - 1);
  }

  stage_context* context_;
  event_time size_;
  event_time hop_;
  event_time offset_;
  event_time grace_;
  Handler handler_;
  timed_states<State> states_;
  stage_context::timers* timers_;
  event_sender<windowed<Key>, State> results_;
  event_sender<windowed<Key>, State> updates_;
  late_records<Key, Value> late_;
  std::optional<Key> key_;
};

} // namespace weir::detail
