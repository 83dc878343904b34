// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/poller.hpp>

#include <weir/actors/errand.hpp>
#include <weir/actors/owed_reply.hpp>
#include <weir/runtime/consumer/poller_core.hpp>

#include <caf/stateful_actor.hpp>

namespace weir::detail {

namespace {

class poller_state final : private poller_port {
public:
  caf::behavior make_behavior(caf::event_based_actor* self, poller_parts parts, caf::actor control) {
    name_thread("weir.poller");
    self_ = self;
    control_ = std::move(control);
    index_ = parts.index;
    core_ = std::make_unique<poller_core>(std::move(parts), static_cast<poller_port&>(*this));
    core_->bell().connect([address = self->address()] {
      if (const auto poller = caf::actor_cast<caf::actor>(address))
        seam::send_anonymously(poller, wake{});
    });
    watch(control_);
    turn();
    return {
        [this](wake) { turn(); },
        [this](const errand_message& message) {
          run(*message.content);
          turn();
        },
        [this](const commit_request& request) {
          core_->commit(request.timeout,
                        [reply = std::make_shared<owed_reply>(self_)](const auto& outcome) { reply->send(outcome); });
          turn();
        },
        [this](const stop_request& request) {
          core_->stop(request.timeout);
          turn();
        },
        [this](status_request) { return core_->status(); },
    };
  }

private:
  struct receiver {
    caf::actor handle;
    batch_wrapper wrap;
  };

  void run(const errand& task) {
    if (const auto* listening = std::get_if<attach_listener>(&task.what))
      listener_ = listening->listener;
    if (const auto* attach = std::get_if<attach_receivers>(&task.what)) {
      for (const auto& handle : attach->receivers) {
        if (receivers_.try_emplace(receiver_id{handle.id()}, receiver{handle, attach->wrap}).second) {
          watch(handle);
          core_->add_receiver(receiver_id{handle.id()});
        }
      }
    }
  }

  void watch(const caf::actor& other) {
    seam::monitor(self_, other, [this](const caf::actor_addr& address, const caf::error& reason) {
      if (address == control_.address())
        core_->stop(default_timeout);
      else if (receivers_.erase(receiver_id{address.id()}) > 0)
        core_->remove_receiver(receiver_id{address.id()}, describe("the receiver", address.id(), "has ended", reason));
      turn();
    });
  }

  /// Replies have no CAF timeout: the flow keeps its own deadlines, without a timer for each batch.
  void deliver(receiver_id to, ticket sent, const packed_batch& batch) override {
    const auto& target = receivers_.at(to);
    seam::request(self_, target.handle, caf::infinite, target.wrap(batch))
        .then(
            [this, sent] {
              core_->answer(sent, std::nullopt);
              turn();
            },
            [this, sent, id = target.handle.id()](const caf::error& reason) {
              core_->answer(sent, describe("the receiver", id, "failed", reason));
              turn();
            });
  }

  void announce(const assignment_event& event, milliseconds timeout,
                std::function<void(const expected<start_offsets>&)> then) override {
    if (!listener_) {
      then(start_offsets{});
      return;
    }
    seam::request(self_, listener_, timeout, event)
        .then(
            [this, then](const start_offsets& offsets) {
              then(offsets);
              turn();
            },
            [this, then, id = listener_.id()](const caf::error& reason) {
              if (seam::is_empty_reply(reason))
                then(start_offsets{});
              else
                then(fail(errc::actor_failed, describe("the listener", id, "failed", reason)));
              turn();
            });
  }

  [[nodiscard]] std::string describe(const char* role, caf::actor_id id, const char* what,
                                     const caf::error& reason) const {
    auto cause = from_caf(self_->system(), reason).message;
    if (reason == caf::sec::unexpected_message)
      cause = "it has no handler for this message; check the types of its key and value";
    else if (reason == caf::sec::unexpected_response)
      cause = "its reply has an unexpected type";
    return std::string{role} + ", actor " + std::to_string(id) + ", " + what + ": " + cause.substr(0, 1000);
  }

  void turn() {
    const auto next = core_->turn();
    if (core_->has_ended() || std::exchange(was_finished_, core_->is_finished()) != was_finished_)
      seam::send(self_, control_, make_errand(poller_report{index_, was_finished_, core_->status()}));
    if (core_->has_ended()) {
      self_->quit(core_->outcome() ? caf::error{} : to_caf(core_->outcome().error()));
      return;
    }
    const auto now = std::chrono::steady_clock::now();
    if (next <= now) {
      core_->bell().ring();
    } else if (next < alarm_ || alarm_ <= now) {
      // An alarm keeps this actor alive until it goes off, so none is set far ahead.
      alarm_ = std::min(next, now + milliseconds{200});
      seam::send_later(self_, alarm_ - now, wake{});
    }
  }

  caf::event_based_actor* self_ = nullptr;
  caf::actor control_;
  caf::actor listener_;
  std::size_t index_ = 0;
  std::map<receiver_id, receiver> receivers_;
  std::unique_ptr<poller_core> core_;
  instant alarm_;
  bool was_finished_ = false;
};

/// CAF's two versions construct an actor's state differently, but both destroy it when the actor ends.
struct poller_holder {
  poller_state state;
};

} // namespace

caf::actor spawn_poller(caf::actor_system& system, poller_parts parts, const caf::actor& control) {
  return system.spawn<caf::detached>(
      [](caf::stateful_actor<poller_holder>* self, const std::shared_ptr<poller_parts>& own, const caf::actor& owner) {
        return seam::state_of(self).state.make_behavior(self, std::move(*own), owner);
      },
      std::make_shared<poller_parts>(std::move(parts)), control);
}

} // namespace weir::detail
