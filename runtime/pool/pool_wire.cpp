// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/network/wire_fields.hpp>
#include <weir/runtime/pool/pool_wire.hpp>

namespace weir::detail {

WEIR_WIRE_FIELDS(parcel, x.id, x.worker, x.keeps_malformed, x.keeps_rejected, x.pieces, x.keeps_failed, x.time_limit_ms)
WEIR_WIRE_FIELDS(piece_result, x.left_out, x.halted, x.derived)
WEIR_WIRE_FIELDS(parcel_result, x.id, x.pieces)

std::string pack_parcel(const parcel& work) {
  std::size_t size = 32;
  for (const auto& next : work.pieces)
    size += next.records->bytes().size() + next.source.topic.size() + 64;
  return pack_for_node(work, size);
}

expected<parcel> unpack_parcel(std::string_view bytes) {
  return from_bytes<parcel>(bytes);
}

std::string pack_result(const parcel_result& result) {
  return pack_for_node(result);
}

expected<parcel_result> unpack_result(std::string_view bytes) {
  return from_bytes<parcel_result>(bytes);
}

} // namespace weir::detail
