// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/topic_work.hpp>

#include <weir/protocol/batch_iterator.hpp>

namespace weir::detail {

void topic_work::handle(const packed_batch& batch, std::size_t /*input*/, answer<record_block> then) {
  record_set records;
  std::vector<offset> offsets;
  offsets.reserve(batch.records->size());
  const auto add = [&](const raw_record& raw) {
    records.add({topic_, any_partition, raw});
    offsets.push_back(raw.offset);
  };
  std::string headers;
  if (batch.receipt->rules().interceptors)
    for (batch_iterator<std::string, std::string> next{batch, nullptr}; next != std::default_sentinel; ++next)
      add(to_raw(*next, headers));
  else
    for (auto rest = batch.records->bytes(); !rest.empty();)
      add(record_block::read(rest));
  send_(std::move(records),
        [source = batch.source, offsets = std::move(offsets), then = std::move(then)](const produce_result& result) {
          if (result.outcome) {
            then({});
            return;
          }
          const auto& reason = result.outcome.error();
          fault problem{reason, is_passing(reason.code) ? blame::outside : blame::member};
          if (result.failed_at < offsets.size())
            problem.place = {source, offsets[result.failed_at]};
          problem.is_exact = reason.code == errc::record_too_large; // Any other cause would fail the next record too.
          then(tl::unexpected{std::move(problem)});
        });
}

} // namespace weir::detail
