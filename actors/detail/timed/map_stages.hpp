// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/timed/event.hpp>
#include <weir/actors/detail/timed/key_placement.hpp>

/// The stages that apply a function to each record, and keep no state.
namespace weir::detail {

template <class Key, class Value, class NewValue, class Function>
class map_stage final : public timed_stage {
public:
  map_stage(stage_context& context, Function function) : function_{std::move(function)}, results_{context} {
    connect<Key, Value>(context, context.node.inputs, [this, &context](const event<Key, Value>& next) {
      call_guarded(context, [&] { results_.data.value = std::invoke(function_, *next.data); });
      results_.send_for(next, next.time);
    });
  }

private:
  Function function_;
  event_sender<Key, NewValue> results_;
};

template <class Key, class Value, class Function>
class filter_stage final : public timed_stage {
public:
  filter_stage(stage_context& context, Function function) : function_{std::move(function)} {
    connect<Key, Value>(context, context.node.inputs,
                        [this, &context, &results = port_of<Key, Value>(context.task, {context.node.index})](
                            const event<Key, Value>& next) {
                          bool is_kept = false;
                          call_guarded(context,
                                       [&] { is_kept = static_cast<bool>(std::invoke(function_, *next.data)); });
                          if (is_kept)
                            results.send(next);
                        });
  }

private:
  Function function_;
};

template <class Key, class Value, class NewValue, class Function>
class flat_map_stage final : public timed_stage {
public:
  flat_map_stage(stage_context& context, Function function) : function_{std::move(function)}, results_{context} {
    connect<Key, Value>(context, context.node.inputs, [this, &context](const event<Key, Value>& next) {
      values_.clear();
      call_guarded(context, [&] {
        for (auto&& value : std::invoke(function_, *next.data))
          values_.emplace_back(std::forward<decltype(value)>(value));
      });
      for (auto& value : values_) {
        results_.data.value = std::move(value);
        results_.send_for(next, next.time);
      }
    });
  }

private:
  Function function_;
  std::vector<std::optional<NewValue>> values_;
  event_sender<Key, NewValue> results_;
};

template <class Key, class Value, class NewKey, class Function>
class key_by_stage final : public timed_stage {
public:
  key_by_stage(stage_context& context, Function function, int placed)
      : function_{std::move(function)}, results_{context} {
    connect<Key, Value>(context, context.node.inputs, [this, &context, placed](const event<Key, Value>& next) {
      auto& data = results_.data;
      bool is_changed = next.key->is_changed;
      call_guarded(context, [&] {
        data.key = std::invoke(function_, *next.data);
        is_changed = is_changed || is_key_moved(next.data->key, data.key, placed);
      });
      data.value = next.data->value;
      data.headers = next.data->headers;
      results_.send(data, next.time, is_changed);
    });
  }

private:
  Function function_;
  event_sender<NewKey, Value> results_;
};

/// Lets changed keys reach keyed stages.
template <class Key, class Value>
class per_task_stage final : public timed_stage {
public:
  explicit per_task_stage(stage_context& context) {
    connect<Key, Value>(
        context, context.node.inputs,
        [this, &results = port_of<Key, Value>(context.task, {context.node.index})](event<Key, Value> next) {
          key_.has_bytes = next.key->has_bytes;
          key_.bytes = next.key->bytes;
          next.key = &key_;
          results.send(next);
        });
  }

private:
  event_key key_;
};

} // namespace weir::detail
