// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/network/wire_fields.hpp>
#include <weir/runtime/pool/pool_wire.hpp>

namespace weir::detail {

WEIR_WIRE_FIELDS(work_request, x.id, x.keeps_malformed, x.keeps_rejected, x.keeps_failed, x.attempt, x.sub_batches)
WEIR_WIRE_FIELDS(work_order, x.requests, x.withdrawn, x.stopped)
WEIR_WIRE_FIELDS(sub_batch_result, x.left_out, x.failed_record, x.derived)
WEIR_WIRE_FIELDS(work_result, x.id, x.sub_batches, x.calls, x.micros, x.queued_micros)
WEIR_WIRE_FIELDS(work_report, x.results, x.is_leaving)

std::string pack_work_order(const work_order& order) {
  std::size_t size = 32;
  for (const auto& work : order.requests)
    for (const auto& next : work.sub_batches)
      size += next.records->bytes().size() + next.source.topic.size() + 64;
  return pack_for_node(order, size);
}

expected<work_order> unpack_work_order(std::string_view bytes) {
  return from_bytes<work_order>(bytes);
}

std::string pack_work_report(const work_report& report) {
  return pack_for_node(report);
}

expected<work_report> unpack_work_report(std::string_view bytes) {
  return from_bytes<work_report>(bytes);
}

} // namespace weir::detail
