// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/detail/errand.hpp>
#include <weir/actors/detail/spawn_actor.hpp>
#include <weir/actors/pool/pool_worker.hpp>
#include <weir/runtime/base/side_thread.hpp>
#include <weir/runtime/base/time.hpp>

namespace weir::detail {

namespace {

/// Runs continuations, until an empty errand.
struct worker_state {
  explicit worker_state(caf::event_based_actor* owner) : self{owner} { name_thread("weir.worker"); }

  caf::behavior make_behavior() {
    return {[this](const errand_message& message) {
      if (const auto* next = errand_as<continuation>(message))
        next->run();
      else
        self->quit();
    }};
  }

  caf::event_based_actor* self;
};

} // namespace

struct pool_worker::desk {
  sub_batch_handler handler;
  std::shared_ptr<const lease> session;
  std::shared_ptr<const interceptor_chain> interceptors;
  std::atomic<bool> is_stopped = false;
};

pool_worker::pool_worker(caf::actor_system& system, sub_batch_handler handler, std::shared_ptr<const lease> session,
                         std::shared_ptr<const interceptor_chain> interceptors)
    : desk_{new desk{std::move(handler), std::move(session), std::move(interceptors)}},
      actor_{spawn_actor<worker_state>(system)} {}

pool_worker::~pool_worker() {
  desk_->is_stopped = true;
  seam::send_anonymously(actor_, errand_message{});
}

void pool_worker::give(work_request work, std::function<void(work_result)> then) const {
  seam::send_anonymously(
      actor_, make_errand(continuation{[own = desk_, work = std::move(work), then = std::move(then)] {
        const auto is_employed = [&own] { return !own->is_stopped && (!own->session || own->session->holds()); };
        const auto until = deadline_after(std::chrono::steady_clock::now(), milliseconds{work.time_limit_ms});
        bool is_first = true; // Each parcel must make progress.
        const auto may_go_on = [&] {
          return is_employed() && (std::exchange(is_first, false) || work.time_limit_ms == 0 ||
                                   std::chrono::steady_clock::now() < until);
        };
        auto result = handle_work_request(work, own->handler, may_go_on, own->interceptors);
        if (is_employed()) // Otherwise the pool has given the work to others, or is about to.
          then(std::move(result));
      }}));
}

} // namespace weir::detail
