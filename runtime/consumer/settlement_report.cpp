// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/settlement_report.hpp>

#include <weir/runtime/consumer/offset_policy.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

void report_settlement(poller_context& context, const topic_partition& source, const settlement& result) {
  context.counters.acknowledged += result.acknowledged;
  context.counters.malformed += result.malformed.count;
  context.counters.skipped += result.skipped.count;
  for (const auto& [dropped, kind] : {std::pair{&result.malformed, "malformed"}, {&result.skipped, "failed"}})
    if (dropped->count > 0)
      context.log.warn(fmt::format("dropped {} {} record(s) of {}, the first at offset {}: {}", dropped->count, kind,
                                   to_string(source), dropped->first.value, dropped->first_reason));
  if (result.is_overdue)
    context.log.warn(fmt::format("{} waits for its receiver, which has not taken its next record within ack_timeout",
                                 to_string(source)));
  if (result.failed_record)
    context.policy->handle_failure(source, *result.failed_record);
}

} // namespace weir::detail
