// SPDX-License-Identifier: Apache-2.0

#include <weir/actors/detail/flow_receiver.hpp>

#include <weir/actors/detail/continuation.hpp>
#include <weir/actors/detail/owed_reply.hpp>
#include <weir/actors/detail/receiver_messages.hpp>
#include <weir/actors/detail/spawn_actor.hpp>

namespace weir::detail {
namespace {

using flow_receiver_ref = actor_ref<packed_batch, continuation, stop_request>;

/// Holds each batch's reply until the flow has acknowledged the batch.
class flow_receiver_state {
public:
  flow_receiver_state(flow_receiver_ref::self_type self, const caf::actor& control, flow_handler take,
                      std::function<void(const caf::error&)> on_end)
      : self_{self}, take_{std::move(take)} {
    seam::monitor(self, control, [self, on_end = std::move(on_end)](const caf::actor_addr&, const caf::error& reason) {
      on_end(reason);
      self->quit();
    });
    actor_ref<attach_receivers>{control}.send(attach_receivers{{self.ref().actor()}, as_packed});
  }

  void handle(packed_batch& batch) {
    owed_.try_emplace(++serial_, self_).first->second.guard.take_from(batch.guard);
    const auto acknowledge = [this](std::uint64_t number) {
      if (const auto owed = owed_.extract(number))
        owed.mapped().reply.send({});
    };
    take_(batch, std::bind_front(actor_callback<std::uint64_t>(self_, acknowledge), serial_));
  }

  static void handle(const continuation& next) { next.run(); }
  void handle(const stop_request& /*request*/) { self_->quit(); }

private:
  struct held_batch {
    explicit held_batch(caf::event_based_actor* self) : reply{self} {}

    owed_reply reply;
    message_guard guard; ///< Keeps a batch from expiring while it waits for a subscriber.
  };

  flow_receiver_ref::self_type self_;
  flow_handler take_;
  std::map<std::uint64_t, held_batch> owed_;
  std::uint64_t serial_ = 0;
};

} // namespace

caf::actor spawn_flow_receiver(const caf::actor& control, flow_handler take,
                               std::function<void(const caf::error&)> on_end) {
  return spawn_actor<flow_receiver_ref, flow_receiver_state, caf::no_spawn_options>(control.home_system(), control,
                                                                                    std::move(take), std::move(on_end))
      .actor();
}

} // namespace weir::detail
