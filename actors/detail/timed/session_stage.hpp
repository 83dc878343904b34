// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/timed/window_stage.hpp>

namespace weir::detail {

/// Keeps a state for each key and session. A key's index lists its open sessions, and it has a timer that is not after
/// the close of the first. So a record that extends a session changes no timer.
template <class State, class Key, class Value, class Handler, class Merge>
class session_stage final : public timed_stage {
public:
  session_stage(stage_context& context, const session_windows& windows, Handler handler, Merge merge,
                const copy_allowance& allowance)
      : context_{&context}, gap_{windows.gap.count()}, grace_{windows.grace_period.count()},
        handler_{std::move(handler)}, merge_{std::move(merge)}, states_{context, allowance}, sessions_{context},
        timers_{&context.add_timers(timer_kind::results, std::bind_front(&session_stage::close, this))},
        results_{context}, updates_{context, stream_kind::updates}, late_{context} {
    connect<Key, Value>(context, context.node.inputs, [this](const event<Key, Value>& next) { receive(next); });
  }

private:
  using bounds = std::pair<event_time, event_time>; ///< The first and the last time.

  [[nodiscard]] event_time close_of(const bounds& session) const { return session.second + gap_ + grace_ + 1; }

  void receive(const event<Key, Value>& next) {
    const auto key = state_key_of(*context_, next);
    if (next.time < context_->watermark() - grace_) {
      late_.add(next);
      return;
    }
    const auto place = find_neighbours(key, next.time);
    bounds joined{next.time, next.time};
    if (!neighbours_.empty())
      joined = {std::min(next.time, neighbours_.front().first), std::max(next.time, neighbours_.back().second)};
    if (neighbours_.size() > 1 || (neighbours_.size() == 1 && neighbours_.front().first != joined.first))
      merge_neighbours(key, joined.first);
    const State* updated = nullptr;
    states_.update(states_.entry_of(key, joined.first), [&](State& state, bool) {
      updated = &state;
      return judge_record(context_->task.verdicts(), context_->task.at, handler_, *next.data, state)
                 ? handled::keeps_state
                 : handled::not_done;
    });
    auto& open = sessions_.change(key);
    if (neighbours_.empty())
      open.insert(open.begin() + place, joined);
    else
      *(open.erase(open.begin() + place + 1, open.begin() + place + std::ssize(neighbours_)) - 1) = joined;
    timers_->queue.expect(close_of(joined));
    if (neighbours_.empty() && place == 0)
      context_->set_timer(*timers_, close_of(joined), key);
    if (updates_.is_connected())
      send_updates(next.data->key, joined, *updated);
  }

  /// Sets `neighbours_` to the sessions that a record joins, and gives their place among those of its key.
  std::ptrdiff_t find_neighbours(std::optional<std::string_view> key, event_time time) {
    neighbours_.clear();
    const auto* open = sessions_.find(key);
    if (!open)
      return 0;
    const auto first = std::ranges::lower_bound(*open, time - gap_, {}, &bounds::second);
    for (auto next = first; next != open->end() && next->first <= time + gap_; ++next)
      neighbours_.push_back(*next);
    return first - open->begin();
  }

  void merge_neighbours(std::optional<std::string_view> key, event_time first) {
    context_->task.has_effects = true;
    auto joined = states_.take(states_.entry_of(key, neighbours_.front().first));
    for (const auto& next : std::span{neighbours_}.subspan(1)) {
      const auto later = states_.take(states_.entry_of(key, next.first));
      call_guarded(*context_, [&] {
        if constexpr (std::is_void_v<std::invoke_result_t<Merge&, State&, const State&>>)
          merge_(joined, later);
        else
          joined = merge_(joined, later);
      });
    }
    states_.change(states_.entry_of(key, first)) = std::move(joined);
  }

  void send_updates(const std::optional<Key>& key, const bounds& joined, const State& state) {
    for (const auto& replaced : neighbours_)
      if (replaced != joined)
        send_window(updates_, key, replaced.first, replaced.second, std::nullopt, joined.second);
    send_window(updates_, key, joined.first, joined.second, state, joined.second);
  }

  void close(event_time at, std::optional<std::string_view> key) {
    const auto* open = sessions_.find(key);
    if (!open)
      return;
    const auto first = open->front();
    const bool is_closed = close_of(first) <= at;
    if (const auto next = is_closed ? 1U : 0U; next < open->size())
      context_->set_timer(*timers_, close_of((*open)[next]), key);
    if (!is_closed)
      return;
    if (auto& rest = sessions_.change(key); rest.size() > 1)
      rest.erase(rest.begin());
    else
      sessions_.erase(key);
    decode_timer_key(*context_, key, key_);
    send_window(results_, key_, first.first, first.second, states_.take(states_.entry_of(key, first.first)),
                first.second);
  }

  stage_context* context_;
  event_time gap_;
  event_time grace_;
  Handler handler_;
  Merge merge_;
  timed_states<State> states_;
  key_index<std::vector<bounds>> sessions_;
  stage_context::timers* timers_;
  event_sender<windowed<Key>, State> results_;
  event_sender<windowed<Key>, State> updates_;
  late_records<Key, Value> late_;
  std::vector<bounds> neighbours_;
  std::optional<Key> key_;
};

} // namespace weir::detail
