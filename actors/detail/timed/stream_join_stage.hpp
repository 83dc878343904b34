// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/timed/join_buffer.hpp>
#include <weir/actors/detail/timed/late_records.hpp>

namespace weir::detail {

/// What a join of two streams keeps of a record.
template <class Left, class Right>
using joined_value = std::variant<kept<Left>, kept<Right>>;

/// Joins the records of two streams that have the same key and are close in time. The first of the node's `late_ports`
/// has the left stream's edges, and the second the right one's.
template <bool IsLeft, class Key, class Left, class Right, class Result, class Function>
class stream_join_stage final : public timed_stage {
public:
  stream_join_stage(stage_context& context, const join_window& window, Function function)
      : context_{&context}, grace_{window.grace_period.count()}, function_{std::move(function)},
        buffer_{context, window,
                IsLeft ? std::bind_front(&stream_join_stage::send_unmatched, this) : join_buffer::unmatched_handler{}},
        results_{context}, late_left_{context}, late_right_{context, stream_kind::other_late} {
    connect<Key, Left>(context, context.node.late_ports.at(0).second,
                       [this](const event<Key, Left>& next) { receive<join_buffer::left>(next, late_left_); });
    connect<Key, Right>(context, context.node.late_ports.at(1).second,
                        [this](const event<Key, Right>& next) { receive<join_buffer::right>(next, late_right_); });
  }

private:
  template <join_buffer::side Side, class Value>
  void receive(const event<Key, Value>& next, late_records<Key, Value>& late) {
    const auto key = state_key_of(*context_, next);
    const auto& value = next.data->value;
    if (next.time < context_->watermark() - grace_) {
      late.add(next);
    } else if (!value) {
      results_.data.value.reset();
      results_.send_for(next, next.time);
    } else if (key) {
      bytes_.assign(1, static_cast<char>(Side)); // The index in a `joined_value`.
      if constexpr (needs_codec_for_state<Value>)
        encode_state(context_->states, bytes_, kept<Value>{*value});
      else
        encode_state(context_->states, bytes_, *value);
      buffer_.join(*key, Side, next.time, bytes_,
                   [this, &next, &own = *value](event_time time, std::string_view bytes) {
                     send_match<Side>(next, own, time, bytes);
                   });
    } else if constexpr (IsLeft && Side == join_buffer::left) {
      apply(*value, nullptr);
      results_.send_for(next, next.time);
    }
  }

  template <join_buffer::side Side, class Value>
  void send_match(const event<Key, Value>& next, const Value& own, event_time other_time, std::string_view bytes) {
    const auto other = decode_state<joined_value<Left, Right>>(context_->states, bytes);
    if constexpr (Side == join_buffer::left)
      apply(own, &value_of<Right>(std::get<1>(other)));
    else
      apply(value_of<Left>(std::get<0>(other)), &own);
    results_.send_for(next, std::max(next.time, other_time));
  }

  void send_unmatched(std::optional<std::string_view> key, event_time time, std::string_view bytes) {
    apply(value_of<Left>(std::get<0>(decode_state<joined_value<Left, Right>>(context_->states, bytes))), nullptr);
    decode_timer_key(*context_, key, results_.data.key);
    results_.data.headers.clear();
    results_.send(results_.data, time);
  }

  void apply(const Left& left, const Right* right) {
    call_guarded(*context_, [&] {
      if constexpr (IsLeft)
        results_.data.value = function_(left, right);
      else if (right)
        results_.data.value = function_(left, *right);
    });
  }

  stage_context* context_;
  event_time grace_;
  Function function_;
  join_buffer buffer_;
  event_sender<Key, Result> results_;
  late_records<Key, Left> late_left_;
  late_records<Key, Right> late_right_;
  std::string bytes_;
};

} // namespace weir::detail
