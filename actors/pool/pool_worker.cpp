// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/detail/spawn_actor.hpp>
#include <weir/actors/pool/pool_worker.hpp>
#include <weir/runtime/base/side_thread.hpp>
#include <weir/runtime/base/time.hpp>

namespace weir::detail {

namespace {

/// The actor of one worker of a pool. It calls the application's handler.
class worker_state {
public:
  worker_state(worker_ref::self_type self, sub_batch_handler handler, std::shared_ptr<const lease> session,
               std::shared_ptr<const interceptor_chain> interceptors, std::shared_ptr<std::atomic<bool>> is_stopped)
      : self_{self}, handler_{std::move(handler)}, session_{std::move(session)}, interceptors_{std::move(interceptors)},
        is_stopped_{std::move(is_stopped)} {
    name_thread("weir.worker");
  }

  void handle(const run_work_request& request) {
    const auto& work = request.work;
    const auto until = deadline_after(std::chrono::steady_clock::now(), milliseconds{work.time_limit_ms});
    bool is_first = true; // The time limit spares the first record, so that each request makes progress.
    const auto may_go_on = [&] {
      return is_active() &&
             (std::exchange(is_first, false) || work.time_limit_ms == 0 || std::chrono::steady_clock::now() < until);
    };
    auto result = handle_work_request(work, handler_, may_go_on, interceptors_);
    if (is_active()) // Otherwise the pool has given the work to others, or is about to.
      request.then(std::move(result));
  }

  void handle(stop_worker /*request*/) { self_->quit(); }

private:
  [[nodiscard]] bool is_active() const { return !*is_stopped_ && (!session_ || session_->holds()); }

  caf::event_based_actor* self_;
  sub_batch_handler handler_;
  std::shared_ptr<const lease> session_;
  std::shared_ptr<const interceptor_chain> interceptors_;
  std::shared_ptr<std::atomic<bool>> is_stopped_;
};

} // namespace

pool_worker::pool_worker(caf::actor_system& system, sub_batch_handler handler, std::shared_ptr<const lease> session,
                         std::shared_ptr<const interceptor_chain> interceptors)
    : actor_{spawn_actor<worker_ref, worker_state>(system, std::move(handler), std::move(session),
                                                   std::move(interceptors), is_stopped_)} {}

pool_worker::~pool_worker() {
  *is_stopped_ = true;
  actor_.send(stop_worker{});
}

void pool_worker::give(work_request work, std::function<void(work_result)> then) const {
  actor_.send(run_work_request{std::move(work), std::move(then)});
}

} // namespace weir::detail
