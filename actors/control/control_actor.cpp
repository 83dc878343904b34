// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/control/control_actor.hpp>

#include <weir/actors/control/supervised_pollers.hpp>
#include <weir/actors/detail/alarm.hpp>
#include <weir/actors/detail/owed_reply.hpp>
#include <weir/actors/detail/spawn_actor.hpp>
#include <weir/actors/region/region_plan.hpp>
#include <weir/runtime/base/timers.hpp>
#include <weir/runtime/control/command_decoder.hpp>
#include <weir/runtime/control/reply.hpp>
#include <weir/runtime/kafka/probe.hpp>
#include <weir/runtime/state/state_queries.hpp>

namespace weir::detail {

namespace {

using answer = std::function<void(const reply&)>;

/// The control actor. It decodes and answers a consumer's requests, and runs the supervisor and the commands.
class control_state {
public:
  control_state(control_ref::self_type self, std::vector<poller_parts> parts,
                std::shared_ptr<std::promise<exit_status>> ending)
      : self_{self}, ending_{std::move(ending)}, alarm_{self, *wakeup_},
        pollers_{self,
                 std::move(parts),
                 {[this](milliseconds delay, std::function<void()> action) { after(delay, std::move(action)); },
                  [this] { commands_.close(); },
                  [this](const expected<void>& outcome, const consumer_status& last) { end({outcome, last}); }}},
        commands_{pollers_.core(), *lookups_} {}

  control_state(const control_state&) = delete;
  control_state& operator=(const control_state&) = delete;

  ~control_state() {
    wakeup_->connect({});
    side_thread::abandon(std::move(lookups_));
    if (queries_)
      side_thread::abandon(std::move(queries_));
    close_state();
    if (ending_)
      ending_->set_value({fail(errc::stopped, "the consumer's actor was told to exit"), {}});
  }

  void handle(wake /*message*/) { poll_once(); }
  void handle(const poller_report& report) { pollers_.core().note_report(report); }
  void handle(const attach_receivers& added) { pollers_.attach(added); }
  void handle(const attach_listener& added) { pollers_.attach(added); }
  void handle(const commit_request& request) { execute(request, typed_answer()); }
  void handle(const stop_request& request) { execute(request, typed_answer()); }
  void handle(status_request request) { execute(request, typed_answer()); }
  void handle(brokers_request request) { execute(request, typed_answer()); }
  void handle(const state_query& query) { execute(query, typed_answer()); }
  void handle(const command& wanted) { execute(wanted, typed_answer()); }

  void handle(const json_request& request) {
    const auto owed = std::make_shared<owed_reply>(self_, to_json_reply(fail(errc::stopped, "the consumer has ended")));
    const answer then = [owed](const reply& result) { owed->deliver(to_json_reply(result)); };
    if (const auto decoded = decode_request(request.text))
      std::visit([&](const auto& one) { execute(one, then); }, *decoded);
    else
      refuse(decoded.error(), then);
  }

private:
  /// Answers the request that is being handled with a typed reply.
  answer typed_answer() {
    return [owed = std::make_shared<owed_reply>(self_)](const reply& result) {
      if (!result)
        owed->send(fail(result.error()));
      else
        std::visit([&owed](const auto& value) { owed->deliver(value); }, *result);
    };
  }

  static completion with_nothing(answer then) {
    return [then = std::move(then)](const expected<void>& outcome) {
      then(outcome.map([] { return reply::value_type{}; }));
    };
  }

  void refuse(const error& reason, const answer& then) {
    pollers_.core().count_refusal();
    logger{pollers_.core().desired().options->logger}.warn("a command is refused: " + reason.message);
    then(fail(reason));
  }

  void execute(const command& wanted, answer then) {
    commands_.submit(wanted, [this, then = std::move(then)](const expected<void>& outcome) {
      if (outcome)
        then({});
      else
        refuse(outcome.error(), then);
    });
  }

  void execute(const commit_request& request, answer then) {
    pollers_.core().commit(request.timeout, with_nothing(std::move(then)));
  }

  void execute(const stop_request& request, answer then) {
    stop_waiters_.push_back(with_nothing(std::move(then)));
    end_by_ = std::min(end_by_, deadline_after(std::chrono::steady_clock::now(), request.timeout));
    pollers_.core().stop(request.timeout);
  }

  void execute(status_request /*request*/, answer then) {
    pollers_.core().collect_status([then = std::move(then)](const consumer_status& status) { then(status); });
  }

  void execute(brokers_request /*request*/, answer then) {
    // The side thread may outlive the actor, so it holds no reply. One lookup in Kafka answers all waiting requests.
    broker_waiters_.push_back(std::move(then));
    if (broker_waiters_.size() > 1)
      return;
    lookups_->run([options = pollers_.core().desired().options] { return kafka::list_live_brokers(*options); },
                  [this](const expected<broker_list>& live) {
                    for (const auto& waiting : std::exchange(broker_waiters_, {}))
                      waiting(live.map([](const broker_list& found) { return reply::value_type{found}; }));
                  });
  }

  /// A query may wait for the disk, so it has a thread of its own. It and the commands never wait for each other.
  template <one_of<state_query, json_query> Query>
  void execute(const Query& query, answer then) {
    const auto& region = pollers_.core().desired().region;
    if (!region) {
      refuse({errc::invalid_command, "only a region has state to query"}, then);
      return;
    }
    if (!queries_)
      queries_ = std::make_unique<side_thread>(wakeup_);
    query_waiters_.push_back(std::move(then));
    queries_->run(
        [state = region->state, query] {
          return answer_query(*state, query).map([](auto found) { return reply::value_type{std::move(found)}; });
        },
        [this](const reply& found) {
          query_waiters_.front()(found);
          query_waiters_.pop_front();
        });
  }

  /// Another region may open the state directory as soon as the end is known.
  void close_state() {
    if (const auto& region = pollers_.core().desired().region)
      region->state->close();
  }

  void after(milliseconds delay, std::function<void()> action) {
    timers_.add(std::chrono::steady_clock::now() + delay, std::move(action));
    wakeup_->wake_up();
  }

  void poll_once() {
    wakeup_->rearm();
    lookups_->collect();
    if (queries_)
      queries_->collect();
    alarm_.set(timers_.run(std::chrono::steady_clock::now()));
  }

  void end(exit_status last) {
    // A command's Kafka client may still be calling the application's logger and token provider, so the actor waits for
    // it.
    lookups_->cancel();
    const auto now = std::chrono::steady_clock::now();
    end_by_ = end_by_ == never ? now + default_timeout : end_by_;
    if (lookups_->is_busy() && now < end_by_) {
      after(milliseconds{10}, [this, last] { end(last); });
      return;
    }
    close_state();
    const auto outcome = last.outcome;
    std::exchange(ending_, nullptr)->set_value(std::move(last));
    for (const auto& then : stop_waiters_)
      then(outcome);
    self_->quit(outcome ? caf::error{} : to_caf(outcome.error()));
  }

  caf::event_based_actor* self_;
  std::shared_ptr<std::promise<exit_status>> ending_;
  std::shared_ptr<waker> wakeup_ = std::make_shared<waker>();
  std::unique_ptr<side_thread> lookups_ = std::make_unique<side_thread>(wakeup_);
  std::unique_ptr<side_thread> queries_; ///< Null until the first query.
  wake_alarm alarm_;
  timers timers_;
  supervised_pollers pollers_;
  command_runner commands_;
  std::vector<completion> stop_waiters_;
  std::vector<answer> broker_waiters_;
  std::deque<answer> query_waiters_;
  instant end_by_ = never;
};

} // namespace

control_ref spawn_control(caf::actor_system& system, std::vector<poller_parts> pollers,
                          std::shared_future<exit_status>& ending) {
  auto promise = std::make_shared<std::promise<exit_status>>();
  ending = promise->get_future();
  // Detached, so that receivers which block CAF's scheduler cannot hold up a stop.
  return spawn_actor<control_ref, control_state>(system, std::move(pollers), std::move(promise));
}

} // namespace weir::detail
