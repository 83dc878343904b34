// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/pool/parcel.hpp>

namespace weir::detail {

parcel_result handle_parcel(const parcel& work, const piece_handler& handler, const std::function<bool()>& is_employed,
                            const std::shared_ptr<const interceptor_chain>& interceptors) {
  parcel_result result{work.id};
  for (auto piece : work.pieces) {
    const auto source = piece.receipt;
    piece.receipt = std::make_shared<receipt>(
        receipt::policy{.drops_malformed = work.keeps_malformed,
                        .drops_failed = work.keeps_failed,
                        .buries_rejected = work.keeps_rejected,
                        .interceptors = interceptors ? interceptors : source->rules().interceptors});
    auto& next = result.pieces.emplace_back();
    next.derived = handler(piece, [&] { return !source->is_stale() && is_employed(); });
    next.left_out = piece.receipt->notes();
    next.halted = piece.receipt->halted();
    if (next.halted) {
      next.left_out.pop_back();
      break;
    }
  }
  return result;
}

} // namespace weir::detail
