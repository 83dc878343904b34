// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/pool_work.hpp>

#include <functional>

namespace weir::detail {

/// A worker begins no further record of a request after this long, and answers. So a slow handler's records are
/// reported one by one, and the pool chooses each anew.
inline constexpr std::chrono::milliseconds time_slice{20};

/// What one worker of a pool handles in one go, in order. An empty one asks whether its node is alive.
struct work_request {
  std::uint64_t id = 0;
  bool keeps_malformed = false; ///< The worker notes a malformed record, and goes on.
  bool keeps_rejected = false;
  bool keeps_failed = false;
  std::int64_t attempt = 1; ///< The number of the first record's attempt.
  std::vector<packed_batch> sub_batches{};
  std::chrono::steady_clock::time_point arrived{}; ///< Its node sets this.
};

/// What a pool tells one node in one step. Any free worker of the node takes the oldest request.
struct work_order {
  std::vector<work_request> requests{};
  std::vector<std::uint64_t> withdrawn{}; ///< These are answered at once, unless a worker has begun them.
  std::vector<std::uint64_t> stopped{};   ///< The same, and a handler that has one of them is asked to stop.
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
  std::uint64_t calls = 0;
  std::uint64_t micros = 0;
  std::uint64_t queued_micros = 0; ///< How long the request waited for a worker.
};

/// What a node tells its pool in one go.
struct work_report {
  std::vector<work_result> results{};
  bool is_leaving = false; ///< The node takes no more requests.
};

/// What a worker node decodes with, in place of what the source has.
struct node_decoding {
  std::shared_ptr<const interceptor_chain> interceptors{};
  std::shared_ptr<codec_setup> codecs{};
};

/// Runs `handler` on each sub-batch. The members of `own` are for a request from another node; otherwise those of each
/// sub-batch's `ack_state` run. A record is reported as `unread` if `may_continue` does not allow it, and also if it
/// asks for a retry once `stop` is requested.
work_result handle_work_request(const work_request& work, const sub_batch_handler& handler,
                                const std::function<bool()>& may_continue, const std::stop_token& stop = {},
                                const node_decoding& own = {});

} // namespace weir::detail
