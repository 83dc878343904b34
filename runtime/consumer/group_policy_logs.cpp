// SPDX-License-Identifier: Apache-2.0
// The part of `group_policy` that recovers from replaced topics and truncated logs.
#include <weir/runtime/consumer/group_policy.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace weir::detail {

void group_policy::handle_replaced_topic(const topic_partition& source) {
  partitions_->close(source);
  context_->plan->history().note_replaced(source);
  if (partitions_->is_leaving(source))
    return;
  // The replacement is reported before the search, which commits the new start. If the partition were revoked just
  // after that commit, no later owner would see the change.
  if (replaced_.insert(source).second)
    report_replacement(source);
  partitions_->resolver().find_start(source, std::nullopt);
}

void group_policy::report_replacement(const topic_partition& source) {
  ++context_->counters.replaced_logs;
  context_->log.warn("the topic of " + to_string(source) +
                     " was deleted and created again; the old offsets are void, and it is read from its beginning");
  partitions_->notify(assignment_change::deleted, {source});
}

void group_policy::note_truncated_log(const topic_partition& source, const log_identity& log) {
  context_->plan->history().note_log(source, log);
}

void group_policy::handle_truncation(const topic_partition& source, offset intact_to, offset refilled_to) {
  const auto status = context_->records->describe(source);
  const auto reached = std::max(status.position, status.done);
  // The records before the cut that are not done yet must come again, unless they may come only once.
  const auto needed = std::min(intact_to, status.done);
  auto next = needed;
  if (context_->options->guarantee == guarantee::at_most_once) {
    const auto sent_to = std::max(context_->records->find(source)->first_unsent(), status.done);
    next = std::min(sent_to, std::max(intact_to, refilled_to));
  }
  partitions_->reopen(source, next);
  // The last commit may have the offset that the new records need, but it does not cover them.
  partitions_->commits().overrule_foreign(source);
  report_truncation(source, reached, needed, next);
}

void group_policy::report_truncation(const topic_partition& source, offset reached, offset needed, offset next) {
  ++context_->counters.replaced_logs;
  if (next > needed) {
    context_->counters.skipped += static_cast<std::uint64_t>(next - needed);
    context_->log.warn(fmt::format("skipped offsets {} to {} of {}: its log was truncated, and at-most-once delivery "
                                   "cannot tell which of those records it has delivered",
                                   needed.value, next.value - 1, to_string(source)));
  }
  const auto loss = fmt::format("the log of {} was truncated, and no longer reaches offset {} as it was read",
                                to_string(source), reached.value);
  if (context_->options->reset != offset_reset::refuse) {
    context_->log.warn(fmt::format("{}; going on from {}", loss, next.value));
    return;
  }
  context_->records->drain(source);
  context_->fail_poller(
      {errc::offset_out_of_range,
       fmt::format("{}, and auto.offset.reset is none; its records from offset {} on are other ones, and "
                   "the commit goes back there, so that starting again skips none",
                   loss, next.value)},
      true);
}

} // namespace weir::detail
