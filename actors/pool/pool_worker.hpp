// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/actor_ref.hpp>
#include <weir/runtime/network/lease.hpp>
#include <weir/runtime/pool/work_request.hpp>

#include <atomic>

namespace weir::detail {

/// Makes a worker handle the records of a request.
struct run_work_request {
  work_request work;
  std::function<void(work_result)> then;
};

/// Ends a worker that its pool or its node no longer uses.
struct stop_worker {};

using worker_ref = actor_ref<run_work_request, stop_worker>;

/// Owns a detached actor that handles work requests. The actor begins no record once this object is gone, or the lease
/// has run out.
class pool_worker {
public:
  /// `session` and `interceptors` are for a worker whose source is another node.
  pool_worker(caf::actor_system& system, sub_batch_handler handler, std::shared_ptr<const lease> session = {},
              std::shared_ptr<const interceptor_chain> interceptors = {});
  pool_worker(const pool_worker&) = delete;
  pool_worker& operator=(const pool_worker&) = delete;
  ~pool_worker();

  /// `then` runs on the worker's thread.
  void give(work_request work, std::function<void(work_result)> then) const;

private:
  /// A flag beside the `stop_worker` message, because the actor reads no message while it handles a request.
  std::shared_ptr<std::atomic<bool>> is_stopped_ = std::make_shared<std::atomic<bool>>(false);
  worker_ref actor_;
};

} // namespace weir::detail
