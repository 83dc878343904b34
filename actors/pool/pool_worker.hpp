// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/network/lease.hpp>
#include <weir/runtime/pool/work_request.hpp>

#include <caf/actor.hpp>

namespace weir::detail {

/// A detached actor that handles parcels. It begins no record once this object is gone, or the lease has run out.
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
  struct desk;

  std::shared_ptr<desk> desk_;
  caf::actor actor_;
};

} // namespace weir::detail
