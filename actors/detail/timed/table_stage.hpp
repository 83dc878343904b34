// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/timed/late_records.hpp>
#include <weir/actors/detail/timed/table_history.hpp>

namespace weir::detail {

/// Keeps the newest value of each key as its state, and the earlier ones in a `table_history`. The stage's mark is the
/// latest time of a record that has been joined with it.
template <class Key, class Value>
class table_stage final : public timed_stage {
public:
  table_stage(stage_context& context, std::chrono::milliseconds history)
      : context_{&context}, history_span_{history.count()}, values_{context, nullptr}, history_{context, history},
        late_{context} {
    connect<Key, Value>(context, context.node.inputs, [this](const event<Key, Value>& next) { receive(next); });
  }

  [[nodiscard]] event_time history() const { return history_span_; }

  /// Gives the key's value at a time, or null. It lasts until the next call.
  const Value* find(std::optional<std::string_view> key, event_time time) {
    if (!key)
      return nullptr;
    context_->raise_mark(time);
    if (time >= history_.newest(key)) {
      const auto* found = values_.find(values_.entry_of(key));
      return found ? &value_of<Value>(*found) : nullptr;
    }
    const auto bytes = history_.find_earlier(key, time);
    return bytes ? &value_of<Value>(earlier_ = decode_state<kept<Value>>(context_->states, *bytes)) : nullptr;
  }

private:
  void receive(const event<Key, Value>& next) {
    const auto key = state_key_of(*context_, next);
    if (!key) // No record can match it.
      return;
    context_->task.has_effects = true;
    context_->states.record_bytes = context_->task.record_bytes;
    const auto& value = next.data->value;
    const auto newest = history_.newest(key);
    if (next.time < newest) {
      add_earlier(key, next.time, value ? &(earlier_ = kept<Value>{*value}) : nullptr);
    } else {
      if (newest != no_time && newest < next.time)
        add_earlier(key, newest, values_.find(values_.entry_of(key)));
      history_.set_newest(key, next.time, !value);
      if (value)
        values_.change(values_.entry_of(key)) = kept<Value>{*value};
      else
        values_.take(values_.entry_of(key));
    }
    if (!context_->task.passes_inputs && next.time <= context_->mark)
      late_.add(next);
    context_->fire_past();
  }

  void add_earlier(std::optional<std::string_view> key, event_time time, const kept<Value>* value) {
    bytes_.clear();
    if (value)
      encode_state(context_->states, bytes_, *value);
    history_.add_earlier(key, time, value ? std::optional<std::string_view>{bytes_} : std::nullopt);
  }

  stage_context* context_;
  event_time history_span_;
  timed_states<kept<Value>> values_;
  table_history history_;
  late_records<Key, Value> late_;
  kept<Value> earlier_{};
  std::string bytes_;
};

} // namespace weir::detail
