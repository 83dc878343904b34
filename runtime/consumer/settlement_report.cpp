// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/settlement_report.hpp>

#include <weir/runtime/consumer/offset_policy.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

std::string describe_void_set(const topic_partition& source, std::string_view reason) {
  return fmt::format(
      "the commit of {} lists records that are done beyond it, but that list is not used, so they come again: {}",
      to_string(source), reason);
}

void report_settlement(poller_context& context, const topic_partition& source, const settlement& result) {
  context.counters.acknowledged += result.acknowledged;
  context.counters.malformed += result.malformed.count;
  context.counters.skipped += result.skipped.count;
  context.counters.retries += result.retries;
  context.counters.handler_calls += result.calls;
  context.counters.handler_micros += result.micros;
  if (result.is_done_set_void)
    context.log.warn(describe_void_set(source, "the record at the commit is gone, or is another one"));
  for (const auto& [dropped, kind] : {std::pair{&result.malformed, "malformed"}, {&result.skipped, "failed"}})
    if (dropped->count > 0)
      context.log.warn(fmt::format("dropped {} {} record(s) of {}, the first at offset {}: {}", dropped->count, kind,
                                   to_string(source), dropped->first.value, dropped->first_reason));
  if (result.is_overdue)
    context.log.warn(fmt::format("{} waits for its receiver, which has not taken its next record within ack_timeout",
                                 to_string(source)));
  if (result.is_hold_over)
    context.log.info(fmt::format("{} is no longer held back", to_string(source)));
  if (result.hold_reason)
    context.log.warn(fmt::format("{} is held back by {}", to_string(source), *result.hold_reason));
  if (result.failed_record)
    context.policy->handle_failure(source, *result.failed_record);
}

} // namespace weir::detail
