// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/poller/poller_actor.hpp>

#include <weir/actors/coordinator/coordinator_actor.hpp>
#include <weir/actors/detail/alarm.hpp>
#include <weir/actors/detail/owed_reply.hpp>
#include <weir/actors/detail/receiver_link.hpp>
#include <weir/actors/detail/spawn_actor.hpp>
#include <weir/actors/producer/producer_actor.hpp>
#include <weir/runtime/consumer/poller_core.hpp>

namespace weir::detail {

namespace {

/// The poller actor. It passes messages to `poller_core`, and carries out what the core asks of other actors.
class poller_state final : private poller_port {
public:
  poller_state(poller_ref::self_type self, poller_parts parts, actor_ref<poller_report> control)
      : self_{self}, control_{std::move(control)}, index_{parts.index},
        revoke_timeout_{parts.desired.options->revoke_timeout} {
    name_thread("weir.poller");
    if (parts.desired.region)
      coordinator_ = spawn_coordinator(self->system(), parts.desired, self.ref());
    core_ = std::make_unique<poller_core>(std::move(parts), static_cast<poller_port&>(*this));
    alarm_ = std::make_unique<wake_alarm>(self, core_->wakeup());
  }

  void start() {
    watch(control_.actor());
    if (coordinator_) {
      watch(coordinator_.actor());
      core_->add_receiver(receiver_id{coordinator_.actor().id()});
    }
    poll_once();
  }

  void handle(wake /*message*/) { poll_once(); }

  void handle(const continuation& next) {
    next.run();
    poll_once();
  }

  void handle(const source_command& next) {
    core_->obey(next);
    poll_once();
  }

  void handle(stage_report& report) {
    if (const auto& stage = self_->current_sender())
      core_->hear_pool(receiver_id{stage->id()}, std::move(report));
    poll_once();
  }

  void handle(const attach_receivers& added) {
    attach(added);
    poll_once();
  }

  void handle(const attach_listener& added) {
    listener_ = added.listener;
    poll_once();
  }

  void handle(const restore_receivers& restored) {
    for (const auto& next : restored.receivers)
      attach(next);
    core_->add_missing_receivers(restored.missing_receivers);
    poll_once();
  }

  void handle(snapshot_request /*request*/) {
    owed_reply{self_}.deliver(local_message::of(core_->snapshot_assignment()));
    poll_once();
  }

  void handle(const desired_state_change& wanted) {
    core_->change(wanted, [reply = std::make_shared<owed_reply>(self_)](const assignment_snapshot& moved) {
      reply->deliver(local_message::of(moved));
    });
    poll_once();
  }

  void handle(stop_for_replacement /*request*/) {
    constexpr milliseconds brief{2000}; // The brokers that this poller knows may be gone for good.
    core_->stop(revoke_timeout_, brief);
    poll_once();
  }

  void handle(const commit_request& request) {
    core_->commit(request.timeout,
                  [reply = std::make_shared<owed_reply>(self_)](const auto& outcome) { reply->send(outcome); });
    poll_once();
  }

  void handle(const stop_request& request) {
    core_->stop(request.timeout);
    poll_once();
  }

  consumer_status handle(status_request /*request*/) { return core_->status(); }

private:
  void attach(const attach_receivers& added) {
    const receiver_link::hooks hooks{[this](const caf::actor& other) { watch(other); },
                                     [this](request_id sent, const std::optional<batch_failure>& failure) {
                                       if (failure)
                                         core_->answer(sent, failure->reason, failure->cause);
                                       else
                                         core_->answer(sent, std::nullopt);
                                     },
                                     [this] { poll_once(); }};
    for (const auto& target : added.receivers) {
      if (auto& link = receivers_[receiver_id{target.id()}]; !link) {
        link = std::make_shared<receiver_link>(self_, target, added.wrap, "the receiver", hooks);
        watch(target);
        core_->add_receiver(receiver_id{target.id()});
      }
    }
  }

  void watch(const caf::actor& other) {
    seam::monitor(self_, other, [this](const caf::actor_addr& address, const caf::error& reason) {
      for (const auto& [id, link] : receivers_)
        link->note_down(address, reason);
      if (address == control_.actor().address())
        core_->stop(default_timeout);
      else if (address == coordinator_.actor().address())
        core_->obey(source_commands::end_consumer{
            {errc::actor_failed, describe("the coordinator", address.id(), "has ended", reason)}});
      else if (const auto gone = receivers_.extract(receiver_id{address.id()}))
        core_->remove_receiver(gone.key(), gone.mapped()->describe("has ended", reason));
      poll_once();
    });
  }

  void deliver(receiver_id to, request_id sent, const packed_batch& batch) override {
    receivers_.at(to)->send(sent, batch);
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
              poll_once();
            },
            [this, then, id = listener_.id()](const caf::error& reason) {
              if (seam::is_empty_reply(reason))
                then(start_offsets{});
              else
                then(fail(errc::actor_failed, describe("the listener", id, "failed", reason)));
              poll_once();
            });
  }

  void produce(record_set records, completion then) override {
    if (!producer_)
      producer_.emplace(self_->system(), core_->options());
    producer_->send(std::move(records), actor_callback<produce_result>(self_, [then](const produce_result& result) {
                      then(result.outcome.map([](const delivery_report&) {}));
                    }));
  }

  void tell_region(source_event next) override { coordinator_.send(std::move(next)); }

  [[nodiscard]] std::string describe(const char* role, caf::actor_id id, const char* what,
                                     const caf::error& reason) const {
    auto cause = from_caf(self_->system(), reason).message;
    if (reason == caf::sec::unexpected_message)
      cause = "it has no handler for this message";
    else if (reason == caf::sec::unexpected_response)
      cause = "its reply has an unexpected type";
    return std::string{role} + ", actor " + std::to_string(id) + ", " + what + ": " + cause.substr(0, 1000);
  }

  void poll_once() {
    const auto next = core_->poll_once();
    const bool is_finished = core_->is_finished();
    if (std::exchange(was_finished_, is_finished) != is_finished || core_->has_ended())
      control_.send_from(self_, poller_report{index_, was_finished_, core_->has_ended(), core_->status(),
                                              core_->is_failure_lasting()});
    if (core_->has_ended()) {
      self_->quit(core_->outcome() ? caf::error{} : to_caf(core_->outcome().error()));
      return;
    }
    alarm_->set(next);
  }

  poller_ref::self_type self_;
  actor_ref<poller_report> control_;
  caf::actor listener_;
  coordinator_ref coordinator_;
  std::optional<own_producer> producer_;
  std::size_t index_;
  milliseconds revoke_timeout_;
  std::map<receiver_id, std::shared_ptr<receiver_link>> receivers_;
  std::unique_ptr<poller_core> core_;
  std::unique_ptr<wake_alarm> alarm_;
  bool was_finished_ = false;
};

} // namespace

poller_ref spawn_poller(caf::actor_system& system, poller_parts parts, const actor_ref<poller_report>& control) {
  return spawn_actor<poller_ref, poller_state>(system, std::move(parts), control);
}

} // namespace weir::detail
