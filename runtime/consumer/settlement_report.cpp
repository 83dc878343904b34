// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/settlement_report.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/consumer/region_link.hpp>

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
  if (!result.failed_record)
    return;
  const auto& [at, cause, reason, attempts] = *result.failed_record;
  const auto place = fmt::format("{} at offset {}", to_string(source), at.value);
  if (context.region) {
    context.region->tell(fault{{errc::timed_out, fmt::format("the batch of {} failed: {}", place, reason)},
                               failure_class::task,
                               {{source, at}}});
  } else if (cause == failure_cause::rejected) {
    context.give_up(
        {errc::record_failed,
         printable(fmt::format(
             "the record in {} has failed for good, after {} attempt(s), and there is no dead_letter_topic: {}", place,
             attempts, reason))});
  } else if (cause == failure_cause::malformed) {
    context.give_up(
        {errc::malformed_record,
         printable(fmt::format("malformed record in {}: {}; correct the type or codec, or give a dead_letter_topic "
                               "(--dead-letter-topic), or set on_malformed to drop to lose such records",
                               place, reason))});
  } else if (cause == failure_cause::wrong_type) {
    context.give_up({errc::actor_failed, fmt::format("cannot deliver {}: {}", place, reason)}, true);
  } else if (!reason.empty()) {
    ++context.counters.failed_batches;
    context.log.warn(fmt::format("delivery of {} failed, and starts again from offset {}: {}", place,
                                 context.records->find(source)->done().value, reason));
  }
}

} // namespace weir::detail
