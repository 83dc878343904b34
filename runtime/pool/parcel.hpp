// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/pool_work.hpp>

#include <functional>

namespace weir::detail {

/// What one worker of a pool handles in one go, in order. An empty one asks whether its node is alive.
struct parcel {
  std::uint64_t id = 0;
  std::uint32_t worker = 0;     ///< Of its node.
  bool keeps_malformed = false; ///< Such a record is noted, and the worker goes on.
  bool keeps_rejected = false;
  std::vector<packed_batch> pieces{};
  bool keeps_failed = false;
  std::int64_t time_limit_ms = 0; ///< After this long the worker begins no further record, and answers. 0 for none.
};

struct piece_result {
  std::vector<halt> left_out{};
  std::optional<halt> halted{};
  record_block derived{}; ///< In place of an offset, each has the index of its source in the piece.
};

/// It has no entries for the pieces after one that has halted.
struct parcel_result {
  std::uint64_t id = 0;
  std::vector<piece_result> pieces{};
};

/// `interceptors` are for a parcel from another node; otherwise those of the pieces' receipts run. A record that
/// `is_employed` does not allow is reported as `unread`.
parcel_result handle_parcel(const parcel& work, const piece_handler& handler, const std::function<bool()>& is_employed,
                            const std::shared_ptr<const interceptor_chain>& interceptors);

} // namespace weir::detail
