// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/timed/table_stage.hpp>

namespace weir::detail {

/// Joins each record at once with the value that its key has in a table at the record's time.
template <bool IsLeft, class Key, class Value, class Other, class Result, class Function>
class table_join_stage final : public timed_stage {
public:
  table_join_stage(stage_context& context, Function function)
      : context_{&context}, table_{&dynamic_cast<table_stage<Key, Other>&>(context.task.stage_at(context.node.linked))},
        function_{std::move(function)}, results_{context}, late_{context} {
    connect<Key, Value>(context, context.node.inputs, [this](const event<Key, Value>& next) { receive(next); });
  }

private:
  void receive(const event<Key, Value>& next) {
    const auto key = state_key_of(*context_, next);
    if (next.time < context_->watermark() - table_->history()) {
      late_.add(next);
      return;
    }
    results_.data.value.reset();
    if (const auto& value = next.data->value) {
      const auto* other = table_->find(key, next.time);
      if constexpr (IsLeft)
        call_guarded(*context_, [&] { results_.data.value = function_(*value, other); });
      else if (other)
        call_guarded(*context_, [&] { results_.data.value = function_(*value, *other); });
      else
        return;
    }
    results_.send_for(next, next.time);
  }

  stage_context* context_;
  table_stage<Key, Other>* table_;
  Function function_;
  event_sender<Key, Result> results_;
  late_records<Key, Value> late_;
};

} // namespace weir::detail
