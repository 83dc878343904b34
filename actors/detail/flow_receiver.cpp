// SPDX-License-Identifier: Apache-2.0

#include <weir/actors/detail/flow_receiver.hpp>

#include <weir/actors/detail/errand.hpp>
#include <weir/actors/detail/owed_reply.hpp>
#include <weir/actors/detail/spawn_actor.hpp>

namespace weir::detail {
namespace {

class flow_receiver_state {
public:
  flow_receiver_state(caf::event_based_actor* self, const caf::actor& control, flow_handler take,
                      std::function<void(const caf::error&)> on_end)
      : self_{self}, take_{std::move(take)} {
    seam::monitor(self, control, [self, on_end = std::move(on_end)](const caf::actor_addr&, const caf::error& reason) {
      on_end(reason);
      self->quit();
    });
    seam::send_anonymously(control, make_errand(attach_receivers{{caf::actor_cast<caf::actor>(self)}, as_packed}));
  }

  caf::behavior make_behavior() {
    return {[this](packed_batch& batch) {
              owed_.try_emplace(++serial_, self_).first->second.guard.take_from(batch.guard);
              take_(batch, std::bind_front(actor_callback<std::uint64_t>(self_,
                                                                         [this](std::uint64_t number) {
                                                                           if (const auto owed = owed_.extract(number))
                                                                             owed.mapped().reply.send({});
                                                                         }),
                                           serial_));
            },
            [](const errand_message& message) {
              if (const auto* next = errand_as<continuation>(message))
                next->run();
            },
            [this](const stop_request&) { self_->quit(); }};
  }

private:
  struct held_batch {
    explicit held_batch(caf::event_based_actor* self) : reply{self} {}

    owed_reply reply;
    message_guard guard; ///< A batch that waits for demand must not expire.
  };

  caf::event_based_actor* self_;
  flow_handler take_;
  std::map<std::uint64_t, held_batch> owed_;
  std::uint64_t serial_ = 0;
};

} // namespace

caf::actor spawn_flow_receiver(const caf::actor& control, flow_handler take,
                               std::function<void(const caf::error&)> on_end) {
  return spawn_actor<flow_receiver_state, caf::no_spawn_options>(control.home_system(), control, std::move(take),
                                                                 std::move(on_end));
}

} // namespace weir::detail
