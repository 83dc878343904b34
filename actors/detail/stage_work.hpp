// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/handler_guard.hpp>
#include <weir/actors/detail/state_table.hpp>
#include <weir/actors/detail/state_undo.hpp>
#include <weir/protocol/output.hpp>

namespace weir::detail {

template <class Key, class Value>
using shared_codecs = std::shared_ptr<const codecs<Key, Value>>;

/// Calls a stage's handler for each record, with its state.
template <stage_scope Scope, class State, class Handler, class Key, class Value, class OutKey, class OutValue>
class stage_work final : public task_work {
public:
  stage_work(stage<State> about, Handler handler, std::vector<shared_codecs<Key, Value>> inputs,
             std::uint32_t key_groups, copy_allowance allowance = std::make_shared<copy_allowance::element_type>())
      : handler_{std::move(handler)}, inputs_{std::move(inputs)},
        key_groups_{Scope == stage_scope::key ? key_groups : 1}, states_{std::move(about), key_groups_},
        undo_{std::move(allowance)} {}

  void handle(const packed_batch& batch, std::size_t input, answer<record_block> then) override {
    auto* const groups = Scope == stage_scope::none
                             ? nullptr
                             : &states_.groups_of(Scope == stage_scope::shared ? global_partition() : batch.source);
    const bool may_change_keys =
        Scope == stage_scope::key && !batch.is_derived && batch.ack_state->rules().interceptors;
    const auto seen = may_change_keys ? after_interceptors(batch) : batch;
    if (const auto followed = may_change_keys ? follow_keys(*groups, batch, seen) : expected<void>{}; !followed) {
      then(tl::unexpected{fault{followed.error(), failure_class::lasting}});
      return;
    }
    changed_by_.reset();
    auto derived = output_access::run<Key, Value, OutKey, OutValue>(
        seen, inputs_.at(input).get(), false, [&](const auto& next, auto& out) {
          if (handler_guard::is_call_cancelled()) {
            batch.ack_state->note({next->offset, failure_cause::deferred, "its region is destroyed"});
            return false;
          }
          if constexpr (Scope == stage_scope::none)
            return judge_with_output(*batch.ack_state, next->offset, handler_, out, *next);
          else
            return handle_with_state(*batch.ack_state, *groups, next, out);
        });
    if (auto rejection = find_rejection(batch))
      then(tl::unexpected{std::move(*rejection)});
    else
      then(std::move(derived));
  }

  void capture(const offset_map& /*offsets*/, answer<stage_states> then) override { then(states_.capture()); }

  void restore(restoration given, answer<void> then) override {
    has_whole_partitions_ = given.has_whole_partitions;
    then(states_.restore(given));
  }

private:
  using group_list = std::vector<typename state_table<State>::group>;

  bool handle_with_state(ack_state& target, group_list& groups, const auto& next, auto& out) {
    const auto key = Scope == stage_scope::key ? next.raw_key() : std::nullopt;
    auto& group = groups[key_group_of(key, key_groups_)];
    const auto [state, is_new] = group.open(key);
    undo_.save(*state);
    const bool is_done = judge_with_output(target, next->offset, handler_, out, *next, *state);
    if (is_done ? output_access::forgets(out) : is_new)
      group.erase(key);
    else if (!is_done && !undo_.restore(*state) && !changed_by_)
      changed_by_ = next->offset;
    return is_done;
  }

  /// Any other failure resets the region anyway.
  [[nodiscard]] std::optional<fault> find_rejection(const packed_batch& batch) const {
    if (changed_by_)
      for (const auto& note : batch.ack_state->notes())
        if (note.at == *changed_by_ && note.cause == failure_cause::rejected)
          return fault{
              {errc::record_failed, note.reason}, failure_class::record, record_place{batch.source, note.at}, true};
    return std::nullopt;
  }

  /// `seen` is what the interceptors have made of `raw`.
  expected<void> follow_keys(group_list& groups, const packed_batch& raw, const packed_batch& seen) {
    auto originals = raw.records->bytes();
    for (auto rest = seen.records->bytes(); !rest.empty();) {
      const auto next = record_block::read(rest);
      auto original = record_block::read(originals);
      while (original.offset < next.offset)
        original = record_block::read(originals);
      const auto describe = [&] {
        return "an interceptor changes the key of offset " + std::to_string(next.offset.value) + " of " +
               to_string(raw.source);
      };
      if (original.key != next.key && !has_whole_partitions_)
        return fail(errc::invalid_option,
                    describe() + " on this node; give the consumer's options the same interceptors, so that it sends "
                                 "all keys of a partition to one worker");
      if (!states_.follow_key(groups, original.key, next.key))
        return fail(errc::checkpoint_mismatch,
                    describe() + ", and the store has state under both keys, which cannot be merged; give the region " +
                        "another name and " + std::string{rebuild_advice});
    }
    return {};
  }

  Handler handler_;
  std::vector<shared_codecs<Key, Value>> inputs_;
  std::uint32_t key_groups_;
  state_table<State> states_;
  state_undo<State> undo_;
  std::optional<offset> changed_by_; ///< The first record of the batch that is not done, and may have changed state.
  bool has_whole_partitions_ = true;
};

} // namespace weir::detail
