// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/pool_work.hpp>

#include <functional>

namespace weir::detail {

/// What one worker of a pool handles in one go, in order. An empty one asks whether its node is alive.
struct work_request {
  std::uint64_t id = 0;
  std::uint32_t worker = 0;     ///< The worker's index in its node.
  bool keeps_malformed = false; ///< The worker notes a malformed record, and goes on.
  bool keeps_rejected = false;
  std::vector<packed_batch> sub_batches{};
  bool keeps_failed = false;
  std::int64_t time_limit_ms = 0; ///< After this long the worker begins no further record, and answers. 0 for none.
};

/// What a worker has made of one sub-batch.
struct sub_batch_result {
  std::vector<record_failure> left_out{};
  std::optional<record_failure> failed_record{};
  record_block derived{}; ///< In place of an offset, each has its input record's index in the sub-batch.
};

/// A worker's answer to a `work_request`. It ends at the first sub-batch that has a `failed_record`.
struct work_result {
  std::uint64_t id = 0;
  std::vector<sub_batch_result> sub_batches{};
};

/// Runs `handler` on each sub-batch. `interceptors` are for a request from another node; otherwise those of each
/// sub-batch's `ack_state` run. A record that `may_continue` does not allow is reported as `unread`.
work_result handle_work_request(const work_request& work, const sub_batch_handler& handler,
                                const std::function<bool()>& may_continue,
                                const std::shared_ptr<const interceptor_chain>& interceptors);

} // namespace weir::detail
