// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/timed/output_sender.hpp>
#include <weir/actors/detail/timed/state_expiry.hpp>

/// The stages that call a handler with a `timed_output`.
namespace weir::detail {

template <class Key, class Value, class OutKey, class OutValue, class Handler>
class transform_stage final : public timed_stage {
public:
  transform_stage(stage_context& context, Handler handler, int placed)
      : handler_{std::move(handler)}, out_{context, placed} {
    connect<Key, Value>(context, context.node.inputs, [this, &context](const event<Key, Value>& next) {
      context.require_done(
          judge_with_output(context.task.verdicts(), context.task.at, handler_, out_.begin(next.time), *next.data));
      out_.change_timers(nullptr, nullptr, std::nullopt);
      out_.send(next.data->key, next.key->is_changed);
    });
  }

private:
  Handler handler_;
  output_sender<OutKey, OutValue> out_;
};

/// The states of a stage whose states are maps or lists, with the calls of `timed_states`.
template <class Collection>
class timed_collections {
public:
  timed_collections(stage_context& context, const copy_allowance& allowance)
      : context_{&context}, cache_{context.states, context.checkpoint, allowance} {
    context.add_cache(cache_);
  }

  static std::optional<std::string_view> entry_of(std::optional<std::string_view> key) { return key; }

  void update(std::optional<std::string_view> key, const auto& handle) {
    auto outcome = handled::not_done;
    cache_.use(key, [&](Collection& state) { return outcome = handle(state, true); });
    context_->require_done(outcome != handled::not_done);
    context_->task.has_effects = true;
  }

private:
  stage_context* context_;
  collection_cache<Collection> cache_;
};

struct no_timer_handler {};

/// What the tasks' copies of a `per_key` or `per_partition` stage are made from.
template <class Handler, class OnTimer>
struct state_stage_parts {
  Handler handler;
  OnTimer on_timer;
  std::optional<std::chrono::milliseconds> ttl;
  bool ttl_in_wall_time = false;
  int placed = 0;
  copy_allowance allowance = std::make_shared<copy_allowance::element_type>();
};

template <class State, class Key, class Value, class OutKey, class OutValue, class Handler, class OnTimer>
class state_stage final : public timed_stage {
public:
  state_stage(stage_context& context, state_stage_parts<Handler, OnTimer> parts)
      : context_{&context}, parts_{std::move(parts)}, states_{context, parts_.allowance}, out_{context, parts_.placed},
        timers_{add_timers(timer_kind::results)}, wall_timers_{add_timers(timer_kind::wall_results)},
        expiry_{context, parts_.ttl, parts_.ttl_in_wall_time, [this](std::optional<std::string_view> key) {
                  states_.update(states_.entry_of(key), [](State&, bool) { return handled::forgets_state; });
                }} {
    connect<Key, Value>(context, context.node.inputs, [this](const event<Key, Value>& next) { receive(next); });
  }

private:
  static constexpr bool has_values = state_traits<State>::kind == state_kind::value;

  /// Gives null if the stage has no timer handler.
  stage_context::timers* add_timers(timer_kind kind) {
    if constexpr (std::is_same_v<OnTimer, no_timer_handler>) {
      if (timer_queue{context_->indexes, context_->checkpoint, static_cast<std::uint8_t>(kind)}.stored() > 0)
        context_->stop(errc::checkpoint_mismatch,
                       "has timers that are set, but no longer a timer handler; give it one, which may do nothing");
      return nullptr;
    } else {
      return &context_->add_timers(
          kind, [this, kind](event_time at, auto key) { fire(at, key, kind == timer_kind::wall_results); });
    }
  }

  template <class Function, class Cause>
  handled call(Function& handler, const Cause& cause, event_time time, State& state) {
    if (!judge_with_output(context_->task.verdicts(), context_->task.at, handler, out_.begin(time), cause, state))
      return handled::not_done;
    return out_.forgets() ? handled::forgets_state : handled::keeps_state;
  }

  void receive(const event<Key, Value>& next) {
    const auto key = context_->node.is_keyed ? state_key_of(*context_, next) : std::nullopt;
    if (expiry_.is_used())
      expiry_.check(key);
    states_.update(states_.entry_of(key),
                   [&](State& state, bool) { return call(parts_.handler, *next.data, next.time, state); });
    if (expiry_.is_used() && !out_.forgets())
      expiry_.renew(key, next.time);
    out_.change_timers(timers_, wall_timers_, key);
    out_.send(next.data->key, next.key->is_changed);
    context_->fire_past();
  }

  /// A timer may outlive its state. It must not leave an empty one behind, which nothing would delete.
  static bool is_empty(const State& state) {
    const auto bytes = to_bytes(state);
    const auto empty = to_bytes(State{});
    return bytes && empty && *bytes == *empty;
  }

  void fire(event_time at, std::optional<std::string_view> key, bool is_wall) {
    decode_timer_key(*context_, key, timer_.key);
    timer_.at = to_timestamp(at);
    timer_.is_wall = is_wall;
    if (expiry_.is_used())
      expiry_.check(key);
    auto outcome = handled::not_done;
    states_.update(states_.entry_of(key), [&](State& state, [[maybe_unused]] bool exists) {
      outcome = call(parts_.on_timer, timer_, is_wall ? context_->watermark() : at, state);
      if constexpr (has_values)
        if (outcome == handled::keeps_state && !exists && is_empty(state))
          outcome = handled::forgets_state;
      return outcome;
    });
    if (expiry_.is_used() && outcome == handled::keeps_state)
      expiry_.start(key);
    out_.change_timers(timers_, wall_timers_, key);
    out_.send(timer_.key, false);
  }

  stage_context* context_;
  state_stage_parts<Handler, OnTimer> parts_;
  std::conditional_t<has_values, timed_states<State>, timed_collections<State>> states_;
  output_sender<OutKey, OutValue> out_;
  stage_context::timers* timers_;
  stage_context::timers* wall_timers_;
  state_expiry expiry_;
  timer<Key> timer_;
};

} // namespace weir::detail
