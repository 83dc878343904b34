// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/output.hpp>
#include <weir/runtime/region/state_table.hpp>

namespace weir::detail {

template <class Key, class Value>
using shared_codecs = std::shared_ptr<const codecs<Key, Value>>;

/// Calls a stage's handler for each record, with its state.
template <stage_scope Scope, class State, class Handler, class Key, class Value, class OutKey, class OutValue>
class stage_work final : public member_work {
public:
  stage_work(stage<State> about, Handler handler, std::vector<shared_codecs<Key, Value>> inputs,
             std::uint32_t key_groups)
      : handler_{std::move(handler)}, inputs_{std::move(inputs)},
        key_groups_{Scope == stage_scope::key ? key_groups : 1}, states_{std::move(about), key_groups_} {}

  void handle(const packed_batch& batch, std::size_t input, answer<record_block> then) override {
    auto* const groups = Scope == stage_scope::none
                             ? nullptr
                             : &states_.groups_of(Scope == stage_scope::shared ? own_row() : batch.source);
    then(output_access::run<Key, Value, OutKey, OutValue>(
        batch, inputs_.at(input).get(), false, [&](const auto& next, auto& out) {
          if constexpr (Scope == stage_scope::none) {
            return judge_with_output(*batch.receipt, next->offset, handler_, out, *next);
          } else {
            const auto key = Scope == stage_scope::key ? next.raw_key() : std::nullopt;
            auto& group = (*groups)[key_group_of(key, key_groups_)];
            const auto [state, is_new] = group.open(key);
            const bool is_done = judge_with_output(*batch.receipt, next->offset, handler_, out, *next, *state);
            if (is_done ? output_access::forgets(out) : is_new)
              group.erase(key);
            return is_done;
          }
        }));
  }

  void capture(const offset_map& /*offsets*/, answer<stage_states> then) override { then(states_.capture()); }
  void restore(restoration given, answer<void> then) override { then(states_.restore(given)); }

private:
  Handler handler_;
  std::vector<shared_codecs<Key, Value>> inputs_;
  std::uint32_t key_groups_;
  state_table<State> states_;
};

} // namespace weir::detail
