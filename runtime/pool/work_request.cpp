// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/pool/work_request.hpp>

namespace weir::detail {

work_result handle_work_request(const work_request& work, const sub_batch_handler& handler,
                                const std::function<bool()>& may_continue,
                                const std::shared_ptr<const interceptor_chain>& interceptors) {
  work_result result{work.id};
  for (auto sub_batch : work.sub_batches) {
    const auto source = sub_batch.ack_state;
    sub_batch.ack_state = std::make_shared<ack_state>(
        ack_state::policy{.drops_malformed = work.keeps_malformed,
                          .drops_failed = work.keeps_failed,
                          .dead_letters_rejected = work.keeps_rejected,
                          .interceptors = interceptors ? interceptors : source->rules().interceptors});
    auto& next = result.sub_batches.emplace_back();
    next.derived = handler(sub_batch, [&] { return !source->is_stale() && may_continue(); });
    next.left_out = sub_batch.ack_state->notes();
    next.failed_record = sub_batch.ack_state->failed_record();
    if (next.failed_record) {
      next.left_out.pop_back();
      break;
    }
  }
  return result;
}

} // namespace weir::detail
