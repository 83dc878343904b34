// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/coordinator/coordinator_actor.hpp>

#include <weir/actors/coordinator/task_router.hpp>
#include <weir/actors/detail/alarm.hpp>
#include <weir/actors/detail/spawn_actor.hpp>
#include <weir/actors/producer/producer_actor.hpp>
#include <weir/config/detail/region_settings.hpp>
#include <weir/runtime/base/side_thread.hpp>
#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/producer/dead_letter.hpp>
#include <weir/runtime/region/region_machine.hpp>
#include <weir/runtime/store/lazy_store.hpp>
#include <weir/runtime/store/transaction.hpp>
#include <weir/runtime/timed/task_topics.hpp>

#include <spdlog/fmt/fmt.h>

#include <random>

namespace weir::detail {

namespace {

/// A thread and a connection for the jobs of one `store_lane`.
struct store_thread {
  store_thread(const desired_state& desired, const std::shared_ptr<waker>& wakeup)
      : store{std::make_shared<lazy_store>([layout = desired.region->state->plan().layout, options = desired.options] {
          return open_region_store(layout, *options->region, sql::if_missing::refuse);
        })},
        thread{std::make_unique<side_thread>(wakeup)} {}

  std::shared_ptr<lazy_store> store;
  std::unique_ptr<side_thread> thread;
};

/// Trims the rekey topics now and then. It has a thread of its own, because Kafka may keep it waiting.
struct rekey_trimming {
  rekey_trimming(const desired_state& desired, const std::shared_ptr<waker>& wakeup)
      : options{desired.options}, lane{desired, wakeup}, trimmer{std::make_shared<rekey_trimmer>(*options)} {}

  /// Returns when it is due next.
  instant step(instant now, const region_state& state) {
    lane.thread->collect();
    if (now < due)
      return due;
    due = never;
    lane.thread->run([store = lane.store, trimmer = trimmer, options = options,
                      sources = state.leased()] { return trimmer->trim(*store, sources, options->region->tasks); },
                     [this](const expected<void>& outcome) {
                       due = std::chrono::steady_clock::now() +
                             std::clamp<milliseconds>(10 * options->region->checkpoint_period, std::chrono::seconds{1},
                                                      std::chrono::minutes{1});
                       const auto problem = outcome ? "" : outcome.error().message;
                       if (std::exchange(last_problem, problem) != problem && !outcome)
                         logger{options->logger}.warn(
                             "the rekey topics grow, because they cannot be trimmed at present: " + problem);
                     });
    return due;
  }

  std::shared_ptr<const settings> options;
  store_thread lane;
  std::shared_ptr<rekey_trimmer> trimmer;
  instant due;
  std::string last_problem;
};

/// Makes the end of a transactional id. It is random, so that no other coordinator uses it, even on the same host.
std::string random_suffix() {
  std::random_device random;
  return fmt::format("-weir-{:08x}{:08x}", random(), random());
}

/// The coordinator actor. It runs a `region_machine`, and connects that to the poller, the tasks, the store and the
/// producer.
class coordinator_state final : private region_effects {
public:
  coordinator_state(coordinator_ref::self_type self, const desired_state& desired, actor_ref<source_command> poller)
      : self_{self}, options_{desired.options}, poller_{std::move(poller)}, alarm_{self, *wakeup_},
        state_{desired.region->state}, checkpoints_{desired, wakeup_}, background_{desired, wakeup_},
        machine_{rules_of(*options_), *this, state_},
        tasks_{self,
               *desired.region,
               *options_,
               {[this](envelope message) { machine_.receive(std::move(message)); },
                [this](const fault& problem) { machine_.lose_task(problem); }, [this] { machine_.regroup(); },
                [this](record_set records, produce_handler then) { produce(std::move(records), std::move(then)); },
                [this](const caf::actor& other) { watch(other); }, [this] { poll_once(); },
                [this](const topic_partition& source) { return machine_.output_from(source); }}} {
    if (options_->region->tasks.has_rekey())
      trimming_.emplace(desired, wakeup_);
  }

  coordinator_state(const coordinator_state&) = delete;
  coordinator_state& operator=(const coordinator_state&) = delete;

  ~coordinator_state() override {
    wakeup_->connect({});
    side_thread::abandon(std::move(checkpoints_.thread));
    side_thread::abandon(std::move(background_.thread));
    if (trimming_)
      side_thread::abandon(std::move(trimming_->lane.thread));
  }

  void start() {
    name_thread("weir.region");
    background_.thread->run([] { return name_thread("weir.state"), true; }, [](bool) {});
    watch(poller_.actor());
    poll_once();
  }

  void handle(wake /*message*/) { poll_once(); }

  void handle(const detail::continuation& next) {
    next.run();
    poll_once();
  }

  void handle(source_event& event) {
    machine_.hear(std::move(event));
    poll_once();
  }

private:
  instant now() override { return std::chrono::steady_clock::now(); }
  timestamp wall_time() override { return std::chrono::floor<milliseconds>(std::chrono::system_clock::now()); }
  std::uint64_t random() override { return sql::random_number(); }
  void log(severity level, const std::string& line) override { logger{options_->logger}.write(level, line); }

  void tell(source_command next) override {
    if (auto* report = std::get_if<source_commands::report>(&next))
      report->gauges.nodes = tasks_.nodes();
    poller_.send(std::move(next));
  }

  void post(envelope message) override { tasks_.post(std::move(message)); }
  expected<topology> start_tasks() override { return tasks_.start_tasks(machine_.epoch()); }
  void stop_tasks() override { tasks_.stop_tasks(); }
  void close_output() override { producer_.reset(); }

  void use_store(store_lane lane, std::function<continuation(checkpoint_store&)> job) override {
    const auto& chosen = lane == store_lane::background ? background_ : checkpoints_;
    chosen.thread->run([store = chosen.store, job = std::move(job)] { return job(*store); },
                       [](const continuation& then) { then(); });
  }

  void transact(transaction_step step, completion then) override {
    if (step.action == transaction_action::open)
      producer_.emplace(self_->system(), *options_, id_suffix_);
    if (producer_)
      producer_->transact(std::move(step), actor_callback<const expected<void>&>(self_, std::move(then)));
  }

  void write_dead_letter(const packed_batch& batch, const record_failure& cause, completion then) override {
    produce(make_dead_letter(options_->dead_letter_topic, batch, cause),
            [then = std::move(then)](const produce_result& result) {
              then(result.outcome.map([](const delivery_report&) {}));
            });
  }

  void produce(record_set records, produce_handler then) override {
    if (producer_)
      producer_->send(std::move(records), actor_callback<produce_result>(self_, std::move(then)));
  }

  void watch(const caf::actor& other) {
    seam::monitor(self_, other, [this](const caf::actor_addr& address, const caf::error& reason) {
      if (address == poller_.actor().address()) {
        self_->quit();
        return;
      }
      tasks_.note_end(address, from_caf(self_->system(), reason).message);
      poll_once();
    });
  }

  void poll_once() {
    wakeup_->rearm();
    checkpoints_.thread->collect();
    background_.thread->collect();
    auto next = machine_.step();
    while (tasks_.flush())
      next = machine_.step();
    alarm_.set(std::min({next, expire_if_due(), trimming_ ? trimming_->step(now(), *state_) : never}));
  }

  /// Returns when it is due next.
  instant expire_if_due() {
    if (const auto time = now(); time >= next_expiry_) {
      next_expiry_ = time + std::chrono::seconds{30};
      background_.thread->run([state = state_, time] { return state->expire(time), true; }, [](bool) {});
    }
    return next_expiry_;
  }

  coordinator_ref::self_type self_;
  std::shared_ptr<const settings> options_;
  actor_ref<source_command> poller_;
  std::string id_suffix_ = random_suffix();
  std::shared_ptr<waker> wakeup_ = std::make_shared<waker>();
  wake_alarm alarm_;
  std::shared_ptr<region_state> state_;
  instant next_expiry_;
  store_thread checkpoints_;
  store_thread background_;
  std::optional<rekey_trimming> trimming_;
  std::optional<own_producer> producer_;
  region_machine machine_;
  task_router tasks_;
};

} // namespace

coordinator_ref spawn_coordinator(caf::actor_system& system, const desired_state& desired,
                                  const actor_ref<source_command>& poller) {
  return spawn_actor<coordinator_ref, coordinator_state>(system, desired, poller);
}

} // namespace weir::detail
