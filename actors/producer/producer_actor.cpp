// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/producer/producer_actor.hpp>

#include <weir/actors/detail/alarm.hpp>
#include <weir/actors/detail/owed_reply.hpp>
#include <weir/actors/detail/spawn_actor.hpp>
#include <weir/config/detail/region_settings.hpp>
#include <weir/runtime/control/command_decoder.hpp>
#include <weir/runtime/control/reply.hpp>
#include <weir/runtime/producer/failure_log.hpp>
#include <weir/runtime/producer/producer_core.hpp>

namespace weir::detail {

namespace {

/// The producer actor. It passes messages to `producer_core`, and turns its results into replies.
class producer_state {
public:
  producer_state(producer_ref::self_type self, producer_settings options, std::shared_ptr<kafka::sender> client,
                 const std::shared_ptr<waker>& wakeup, std::string group)
      : self_{self}, keep_alive_{self.ref().actor()},
        unawaited_failures_{std::make_shared<failure_log>(logger{options.logger})},
        core_{std::move(options), std::move(client), wakeup, std::move(group)}, alarm_{self, *wakeup} {}

  void start() {
    name_thread("weir.producer");
    poll_once();
  }

  void handle(wake /*message*/) { poll_once(); }

  void handle(record_set& records) {
    const auto log = self_->current_mailbox_element()->mid.is_request() ? nullptr : unawaited_failures_;
    core_.submit(std::move(records), false,
                 [owed = std::make_shared<owed_reply>(self_), log](const produce_result& result) {
                   if (!result.outcome && log)
                     log->note(result.outcome.error());
                   owed->send(result.outcome);
                 });
    poll_if_needed();
  }

  void handle(produce_records& request) {
    core_.submit(std::move(request.records), true, std::move(request.then));
    poll_if_needed();
  }

  void handle(run_transaction_step& request) {
    core_.transact(std::move(request.step), std::move(request.then));
    poll_if_needed();
  }

  void handle(const count_partitions& request) {
    core_.count_partitions(request.topic, [owed = std::make_shared<owed_reply>(self_)](
                                              const expected<std::int32_t>& count) { owed->send(count); });
    poll_if_needed();
  }

  void handle(const update_brokers_request& request) { execute(request, typed_reply()); }
  void handle(const update_credentials_request& request) { execute(request, typed_reply()); }
  void handle(const stop_request& request) { execute(request, typed_reply()); }

  void handle(const json_request& request) {
    const auto owed = std::make_shared<owed_reply>(self_, to_json_reply(fail(errc::stopped, "the producer has ended")));
    const completion then = [owed](const expected<void>& outcome) {
      owed->deliver(to_json_reply(outcome.map([] { return reply::value_type{}; })));
    };
    if (const auto decoded = decode_request(request.text))
      std::visit([&](const auto& one) { execute(one, then); }, *decoded);
    else
      then(fail(decoded.error()));
  }

private:
  completion typed_reply() {
    return [owed = std::make_shared<owed_reply>(self_)](const expected<void>& outcome) { owed->send(outcome); };
  }

  void execute(const command& wanted, const completion& then) {
    if (const auto* brokers = std::get_if<update_brokers_request>(&wanted))
      core_.reconnect(*brokers, then);
    else if (const auto* credentials = std::get_if<update_credentials_request>(&wanted))
      core_.reconnect(*credentials, then);
    else
      execute(status_request{}, then);
  }

  void execute(const stop_request& request, const completion& then) {
    stop_waiters_.push_back(then);
    core_.stop(request.timeout);
    poll_once();
  }

  template <class Other>
    requires(!std::is_convertible_v<Other, command>)
  static void execute(const Other& /*request*/, const completion& then) {
    then(fail(errc::invalid_command, "a producer takes UPDATE_BROKERS, UPDATE_CREDENTIALS and STOP only"));
  }

  void poll_if_needed() {
    if (core_.needs_poll())
      poll_once();
  }

  void poll_once() {
    alarm_.set(core_.poll_once());
    if (!core_.has_ended())
      return;
    for (const auto& then : std::exchange(stop_waiters_, {}))
      then(core_.outcome());
    self_->quit(core_.outcome() ? caf::error{} : to_caf(core_.outcome().error()));
  }

  caf::event_based_actor* self_;
  caf::actor keep_alive_; ///< Lets the actor deliver its records after the last handle is gone.
  std::shared_ptr<failure_log> unawaited_failures_; ///< Logs failures of sets that were not sent as requests.
  producer_core core_;
  wake_alarm alarm_;
  std::vector<completion> stop_waiters_;
};

} // namespace

producer_ref spawn_producer_actor(caf::actor_system& system, producer_settings options,
                                  std::shared_ptr<kafka::sender> client, std::shared_ptr<waker> wakeup,
                                  std::string group) {
  return spawn_actor<producer_ref, producer_state>(system, std::move(options), std::move(client), std::move(wakeup),
                                                   std::move(group));
}

own_producer::own_producer(caf::actor_system& system, const settings& consumer, const std::string& suffix) {
  auto options = present_output(consumer);
  if (consumer.region)
    options.output_topics = consumer.region->output_topics;
  if (!consumer.dead_letter_topic.empty())
    options.output_topics.insert(consumer.dead_letter_topic);
  if (const auto id = options.connection.properties.find("transactional.id"); id != options.connection.properties.end())
    id->second += suffix;
  const auto wakeup = std::make_shared<waker>();
  actor_ = kafka::sender::make(options, wakeup).map([&](std::shared_ptr<kafka::sender> client) {
    return spawn_producer_actor(system, std::move(options), std::move(client), wakeup, consumer.group_id);
  });
}

own_producer::~own_producer() {
  if (actor_)
    actor_->send(stop_request{{}});
}

void own_producer::send(record_set records, produce_handler then) const {
  if (actor_)
    actor_->send(produce_records{std::move(records), std::move(then)});
  else
    then({fail(actor_.error())});
}

void own_producer::transact(transaction_step step, completion then) const {
  if (actor_)
    actor_->send(run_transaction_step{std::move(step), std::move(then)});
  else
    then(fail(actor_.error()));
}

} // namespace weir::detail
