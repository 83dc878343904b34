// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/topic_work.hpp>

namespace weir::detail {

fault output_fault(const error& reason) {
  if (reason.code == errc::invalid_option || reason.code == errc::denied || reason.code == errc::unsupported ||
      reason.code == errc::schema_mismatch)
    return {reason, failure_class::lasting};
  return {reason, is_passing(reason.code) ? failure_class::outside : failure_class::task};
}

void topic_work::handle(const packed_batch& batch, std::size_t /*input*/, answer<record_block> then) {
  record_set records;
  std::vector<offset> offsets;
  offsets.reserve(batch.records->size());
  const auto kept = after_interceptors(batch);
  const auto first = output_from_(batch.source);
  for (auto rest = kept.records->bytes(); !rest.empty();) {
    const auto next = record_block::read(rest);
    if (next.offset < first)
      continue;
    records.add({topic_, any_partition, next});
    offsets.push_back(next.offset);
  }
  if (offsets.empty()) {
    then({});
    return;
  }
  const auto bytes = produce_request::footprint_of(records);
  *unconfirmed_ += bytes;
  send_(std::move(records), [unconfirmed = unconfirmed_, bytes, source = batch.source, offsets = std::move(offsets),
                             then = std::move(then)](const produce_result& result) {
    *unconfirmed -= bytes;
    if (result.outcome) {
      then({});
      return;
    }
    const auto& reason = result.outcome.error();
    auto problem = output_fault(reason);
    if (result.failed_at < offsets.size())
      problem.place = {source, offsets[result.failed_at]};
    problem.is_exact = result.is_exact;
    then(tl::unexpected{std::move(problem)});
  });
}

} // namespace weir::detail
