// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/detail/inbox.hpp>

#include <caf/after.hpp>
#include <caf/scoped_actor.hpp>

namespace weir::detail {

struct inbox::state {
  explicit state(caf::actor_system& system) : self{system} {}

  caf::scoped_actor self;
  std::optional<caf::response_promise> promise;
  message_guard guard; ///< The loop that reads the batch counts as its handler.
  bool has_ended = false;
};

inbox::inbox(const caf::actor& control) : state_{std::make_unique<state>(control.home_system())} {
  state_->self->monitor(control);
}

inbox::inbox(inbox&&) noexcept = default;
inbox::~inbox() = default;

caf::actor inbox::handle() const {
  return caf::actor_cast<caf::actor>(state_->self);
}

std::optional<packed_batch> inbox::next(std::chrono::steady_clock::time_point deadline) {
  if (auto promise = std::exchange(state_->promise, std::nullopt))
    promise->deliver(caf::unit);
  state_->guard.release();
  std::optional<packed_batch> received;
  while (!received && !state_->has_ended) {
    const auto left =
        std::clamp<std::chrono::nanoseconds>(deadline - std::chrono::steady_clock::now(), {}, std::chrono::hours{1});
    state_->self->receive(
        [&](packed_batch& batch) {
          received = batch;
          state_->guard.take_from(batch.guard);
          state_->promise = state_->self->make_response_promise();
        },
        [this](const caf::down_msg&) { state_->has_ended = true; },
        caf::after(std::chrono::ceil<std::chrono::microseconds>(left)) >> [] {});
    if (std::chrono::steady_clock::now() >= deadline)
      break;
  }
  return received;
}

void inbox::refuse_rest() {
  while (const auto batch = next(std::chrono::steady_clock::time_point::max()))
    batch->ack_state->note({batch->records->first(), failure_cause::deferred, {}});
}

bool inbox::has_ended() const {
  return state_->has_ended;
}

} // namespace weir::detail
