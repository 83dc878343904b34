// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/network/lease.hpp>
#include <weir/runtime/pool/work_request.hpp>

namespace caf {
class actor_system;
} // namespace caf

namespace weir::detail {

struct worker_queue;

/// The workers of a pool in one process. Each is a thread, which takes the oldest request when it is free. They
/// begin no record once this object is gone, or the lease has run out.
class worker_group {
public:
  /// A worker's thread calls `on_results` when there are results again, or somewhat later if many requests wait.
  /// `session` and `decoding` are for workers whose source is another node.
  worker_group(caf::actor_system& system, std::int64_t workers, sub_batch_handler handler,
               std::function<void()> on_results, std::shared_ptr<const lease> session = {},
               node_decoding decoding = {});
  worker_group(const worker_group&) = delete;
  worker_group& operator=(const worker_group&) = delete;
  ~worker_group();

  /// A request that is withdrawn, or comes after `leave`, is answered without any work.
  void give(work_order order);
  std::vector<work_result> take_results();

  /// Starts a new worker in the place of the one that has this request. The old one ends when its handler returns.
  void replace(std::uint64_t request);

  /// Asks the handlers to stop, and begins no more records.
  void leave();

  /// Whether a result is still to come, or to be taken.
  [[nodiscard]] bool is_busy() const;

private:
  /// The caller holds the queue's lock.
  void start_worker();

  sub_batch_handler handler_;
  std::shared_ptr<worker_queue> queue_;
};

} // namespace weir::detail
