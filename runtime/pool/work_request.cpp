// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/pool/work_request.hpp>

namespace weir::detail {

namespace {

/// A handler that gives up because it is asked to stop says nothing of its record. One that asks for a wait does.
bool is_interrupted(const record_failure& failure, const std::stop_token& stop) {
  return stop.stop_requested() && !failure.wait &&
         (failure.cause == failure_cause::failed || failure.cause == failure_cause::deferred);
}

} // namespace

work_result handle_work_request(const work_request& work, const sub_batch_handler& handler,
                                const std::function<bool()>& may_continue, const std::stop_token& stop,
                                const node_decoding& own) {
  work_result result{work.id};
  attempt current{work.attempt, stop};
  const ack_state* source = nullptr;
  const attempt_source begin = [&]() -> const attempt* {
    if (source->is_stale() || stop.stop_requested() || !may_continue())
      return nullptr;
    current.number = result.calls++ == 0 ? work.attempt : 1;
    return &current;
  };
  for (const auto& given : work.sub_batches) {
    auto sub_batch = given;
    source = given.ack_state.get();
    sub_batch.ack_state = std::make_shared<ack_state>(
        ack_state::policy{.drops_malformed = work.keeps_malformed,
                          .drops_failed = work.keeps_failed,
                          .dead_letters_rejected = work.keeps_rejected,
                          .interceptors = own.interceptors ? own.interceptors : source->rules().interceptors,
                          .codecs = own.codecs ? own.codecs : source->rules().codecs,
                          .may_block = true});
    auto& next = result.sub_batches.emplace_back();
    next.derived = handler(sub_batch, begin);
    next.left_out = sub_batch.ack_state->notes();
    next.failed_record = sub_batch.ack_state->failed_record();
    if (next.failed_record) {
      if (is_interrupted(*next.failed_record, stop))
        next.failed_record->cause = failure_cause::unread;
      next.left_out.pop_back();
      break;
    }
  }
  return result;
}

} // namespace weir::detail
