// SPDX-License-Identifier: Apache-2.0
// The part of `flow` that says why a partition is not moving.
#include <weir/runtime/flow/flow.hpp>

namespace weir::detail {

partition_state flow::state_of(const slot& target) const {
  using enum partition_state;
  const auto& records = target.records;
  if (target.state == phase::draining)
    return draining;
  if (records.is_finished())
    return finished;
  if (routing_.targets(records.source()).empty())
    return no_receiver;
  if (records.retry_reason())
    return retrying;
  if (target.state == phase::paused)
    return paused;
  if (records.has_unsent() && !has_credit(target))
    return waiting_for_receiver;
  if (records.awaits_commit())
    return waiting_for_commit;
  if (records.bytes() > 0)
    return records.has_unsent() || target.end > records.position() ? flowing : waiting_for_receiver;
  if (target.state == phase::suspended)
    return waiting_for_broker;
  if (target.end != no_offset && target.end <= records.position())
    return caught_up;
  return is_full() ? waiting_for_budget : flowing;
}

partition_status flow::describe(const topic_partition& source) const {
  const auto& target = slots_.at(source);
  const auto& records = target.records;
  return {.source = source,
          .state = state_of(target),
          .detail = records.retry_reason().value_or(""),
          .position = records.position(),
          .done = records.done(),
          .lag = target.end == no_offset ? -1 : std::max(target.end, records.position()) - records.done(),
          .bytes = records.bytes()};
}

} // namespace weir::detail
