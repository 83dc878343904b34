// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/network/wire_fields.hpp>
#include <weir/runtime/pool/pool_wire.hpp>

namespace weir::detail {

WEIR_WIRE_FIELDS(work_request, x.id, x.worker, x.keeps_malformed, x.keeps_rejected, x.sub_batches, x.keeps_failed,
                 x.time_limit_ms)
WEIR_WIRE_FIELDS(sub_batch_result, x.left_out, x.failed_record, x.derived)
WEIR_WIRE_FIELDS(work_result, x.id, x.sub_batches)

std::string pack_work_request(const work_request& work) {
  std::size_t size = 32;
  for (const auto& next : work.sub_batches)
    size += next.records->bytes().size() + next.source.topic.size() + 64;
  return pack_for_node(work, size);
}

expected<work_request> unpack_work_request(std::string_view bytes) {
  return from_bytes<work_request>(bytes);
}

std::string pack_result(const work_result& result) {
  return pack_for_node(result);
}

expected<work_result> unpack_result(std::string_view bytes) {
  return from_bytes<work_result>(bytes);
}

} // namespace weir::detail
