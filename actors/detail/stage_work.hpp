// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/handler_guard.hpp>
#include <weir/actors/detail/state_table.hpp>
#include <weir/protocol/output.hpp>

namespace weir::detail {

template <class Key, class Value>
using shared_codecs = std::shared_ptr<const codecs<Key, Value>>;

/// Calls a stage's handler for each record, with its state.
template <stage_scope Scope, class State, class Handler, class Key, class Value, class OutKey, class OutValue>
class stage_work final : public task_work {
public:
  stage_work(state_schema schema, Handler handler, std::vector<shared_codecs<Key, Value>> inputs,
             copy_allowance allowance = std::make_shared<copy_allowance::element_type>())
      : handler_{std::move(handler)}, inputs_{std::move(inputs)}, states_{std::move(schema), std::move(allowance)} {}

  void handle(const packed_batch& batch, std::size_t input, answer<record_block> then) override {
    changed_by_.reset();
    record_block derived;
    try {
      derived = derive(batch, input);
    } catch (const state_failure&) { // NOLINT(bugprone-empty-catch): the context has the cause.
    }
    if (const auto& failure = states_.context().failure)
      then(tl::unexpected{*failure});
    else if (auto rejection = find_rejection(batch))
      then(tl::unexpected{std::move(*rejection)});
    else
      then(std::move(derived));
  }

  [[nodiscard]] bool wants_checkpoint() const override { return states_.is_full(); }

  void capture(const offset_map& /*offsets*/, answer<stage_states> then) override {
    then(states_.capture());
    states_.shrink(); // The coordinator goes on meanwhile.
  }

  void restore(restoration given, answer<void> then) override {
    has_whole_partitions_ = given.has_whole_partitions;
    states_.restore(given);
    then({});
  }

private:
  using cache = typename state_table<State>::cache;

  record_block derive(const packed_batch& batch, std::size_t input) {
    auto* const states = Scope == stage_scope::none
                             ? nullptr
                             : &states_.at(Scope == stage_scope::shared ? global_partition() : batch.source);
    auto& context = states_.context();
    context.record_bytes = batch.records->bytes().size() / std::max<std::size_t>(batch.records->size(), 1);
    context.is_intercepted = Scope == stage_scope::key && !batch.is_derived && batch.ack_state->rules().interceptors;
    const auto seen = context.is_intercepted ? after_interceptors(batch) : batch;
    if (const auto followed = context.is_intercepted ? follow_keys(*states, batch, seen) : expected<void>{}; !followed)
      context.fail_with(followed.error(), failure_class::lasting);
    return output_access::run<Key, Value, OutKey, OutValue>(
        seen, inputs_.at(input).get(), false, [&](const auto& next, auto& out) {
          if (handler_guard::is_call_cancelled()) {
            batch.ack_state->note({next->offset, failure_cause::deferred, "its region is destroyed"});
            return false;
          }
          if constexpr (Scope == stage_scope::none)
            return judge_with_output(*batch.ack_state, next->offset, handler_, out, *next);
          else
            return handle_with_state(*batch.ack_state, *states, next, out);
        });
  }

  bool handle_with_state(ack_state& target, cache& states, const auto& next, auto& out) {
    bool is_done = false;
    const bool is_sound = states.use(Scope == stage_scope::key ? next.raw_key() : std::nullopt, [&](State& state) {
      is_done = judge_with_output(target, next->offset, handler_, out, *next, state);
      if (!is_done)
        return handled::not_done;
      return output_access::forgets(out) ? handled::forgets_state : handled::keeps_state;
    });
    if (!is_sound && !changed_by_)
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
  expected<void> follow_keys(cache& states, const packed_batch& raw, const packed_batch& seen) {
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
      if (!states.follow_key(original.key, next.key))
        return fail(errc::checkpoint_mismatch,
                    describe() + ", and the store has state under both keys, which cannot be merged; give the region " +
                        "another name and " + std::string{rebuild_advice});
    }
    return {};
  }

  Handler handler_;
  std::vector<shared_codecs<Key, Value>> inputs_;
  state_table<State> states_;
  std::optional<offset> changed_by_; ///< The first record of the batch that is not done, and may have changed state.
  bool has_whole_partitions_ = true;
};

} // namespace weir::detail
