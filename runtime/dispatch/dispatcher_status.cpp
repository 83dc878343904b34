// SPDX-License-Identifier: Apache-2.0
// The part of `dispatcher` that says why a partition is not moving.
#include <weir/runtime/dispatch/dispatcher.hpp>

namespace weir::detail {

partition_state dispatcher::state_of(const slot& target) const {
  using enum partition_state;
  const auto& records = target.records;
  if (target.state == phase::draining)
    return draining;
  if (records.is_finished() && !is_replaying(records.source()))
    return finished;
  if (target.is_held)
    return paused;
  if (routing_.targets(records.source()).empty())
    return no_receiver;
  if (overdue_.contains(records.source()))
    return waiting_for_receiver;
  if (records.retry_reason())
    return retrying;
  if (target.state == phase::paused)
    return paused;
  // A partition without credit may have its records still undecoded, in the fetcher.
  const bool is_behind = target.state == phase::fetching && target.end > records.position() && !is_full(target.level);
  if ((records.has_unsent() || is_behind) && !has_credit(target))
    return waiting_for_receiver;
  if (records.awaits_commit())
    return waiting_for_commit;
  if (records.has_unsent() && limit_)
    return rate_limited;
  if (records.bytes() > 0)
    return records.has_unsent() || target.end > records.position() ? flowing : waiting_for_receiver;
  if (target.state == phase::suspended)
    return waiting_for_broker;
  if (target.end != no_offset && target.end <= records.position())
    return caught_up;
  return is_full(target.level) ? waiting_for_budget : flowing;
}

partition_status dispatcher::describe(const topic_partition& source) const {
  const auto& target = slots_.at(source);
  const auto& records = target.records;
  partition_status status{.source = source,
                          .state = state_of(target),
                          .detail = records.retry_reason().value_or(""),
                          .position = is_replaying(source) ? records.position() : records.reached(),
                          .done = records.done(),
                          .bytes = records.bytes(),
                          .pending = records.count(),
                          .until = records.stop_at().value_or(no_offset)};
  status.is_stalled = status.state == partition_state::flowing && records.bytes() == 0
                          ? !target.is_at_end
                          : records.is_failing() && !target.is_held;
  if (status.state == partition_state::waiting_for_receiver && overdue_.contains(source)) {
    status.is_stalled = true;
    status.detail = "the receiver has not taken its next record within ack_timeout";
  }
  if (records.is_held_back() && status.state == partition_state::flowing)
    std::tie(status.state, status.detail) = std::pair{partition_state::waiting_for_receiver,
                                                      "its pool has as many unfinished records as a commit can list"};
  if (status.state == partition_state::paused)
    status.detail = target.is_held ? "by a command" : "it holds more than its share of the memory budget";
  if (status.state == partition_state::waiting_for_receiver && status.detail.empty() && records.in_flight() == 0 &&
      levels_.size() > 1)
    status.detail = "other topics may go first";
  if (const auto replaying = replays_.find(source); replaying != replays_.end()) {
    status.done = replaying->second.start;
    if (status.detail.empty())
      status.detail = "replaying, up to offset " + std::to_string(records.stop_at().value_or(status.done).value);
  }
  if (target.end != no_offset)
    status.lag = std::max({target.end, records.position(), status.done}) - status.done;
  return status;
}

} // namespace weir::detail
