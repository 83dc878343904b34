// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/region/local_tasks.hpp>

#include <weir/actors/detail/alarm.hpp>
#include <weir/actors/detail/spawn_actor.hpp>
#include <weir/runtime/region/task_input.hpp>
#include <weir/runtime/timed/timed_worker.hpp>

namespace weir::detail {

namespace {

/// The actor of one task. Once `is_stopped` is set, it skips the envelopes that are left in its mailbox.
class task_state {
public:
  task_state(task_ref::self_type self, std::unique_ptr<task_work> work, std::unique_ptr<task_runner> runner,
             std::shared_ptr<std::atomic<bool>> is_stopped, shared_guard guard)
      : self_{self}, work_{std::move(work)}, runner_{std::move(runner)}, is_stopped_{std::move(is_stopped)},
        guard_{std::move(guard)}, alarm_{self, wakeup_} {}

  void handle(wake /*message*/) {
    wakeup_.rearm();
    poll_once(nullptr);
  }

  void handle(envelope& next) { poll_once(&next); }
  void handle(stop_task /*request*/) { self_->quit(); }

private:
  void poll_once(envelope* next) {
    const handler_guard::call running{*guard_};
    if (!running.is_admitted())
      *is_stopped_ = true;
    try {
      if (next != nullptr && !*is_stopped_ && runner_->take(std::move(*next)))
        wakeup_.wake_up();
      else if (!*is_stopped_)
        alarm_.set(runner_->step(std::chrono::steady_clock::now()));
    } catch (const std::exception& thrown) {
      crash(thrown.what());
    } catch (...) {
      crash("something that is no std::exception");
    }
    if (*is_stopped_)
      self_->quit();
  }

  void crash(const std::string& what) {
    runner_->report({{errc::actor_failed, "it threw: " + what}});
    self_->quit();
  }

  caf::event_based_actor* self_;
  std::unique_ptr<task_work> work_; ///< Null if the runner needs none.
  std::unique_ptr<task_runner> runner_;
  std::shared_ptr<std::atomic<bool>> is_stopped_;
  shared_guard guard_;
  waker wakeup_;
  wake_alarm alarm_;
};

} // namespace

local_tasks::local_tasks(self_ref<continuation> owner, std::shared_ptr<const region_graph> graph, post_function post)
    : owner_{owner}, graph_{std::move(graph)}, post_{std::move(post)} {}

void local_tasks::start_tasks(task_id task, region_epoch epoch, const ack_state::policy& source_policy) {
  if (std::exchange(epoch_, epoch) != epoch || !is_stopped_) {
    stop_tasks();
    is_stopped_ = std::make_shared<std::atomic<bool>>(false);
  }
  const auto* body = std::get_if<handler_stage>(&graph_->stages.at(task.stage).body);
  const post_function post = actor_callback<envelope>(owner_, [post = post_, is_stopped = is_stopped_](envelope next) {
    if (!*is_stopped)
      post(std::move(next));
  });
  auto& system = owner_->system();
  auto work = body ? body->make() : nullptr;
  const auto wall_time = [] { return std::chrono::floor<milliseconds>(std::chrono::system_clock::now()); };
  auto runner = work ? std::make_unique<task_input>(task, *work, source_policy, post, state_)
                     : make_timed_worker(task, graph_->timed_plans.at(task.stage), source_policy, post,
                                         {std::chrono::steady_clock::now, wall_time, handler_guard::is_call_cancelled});
  // A worker with time keeps itself busy, and would keep the other actors from a shared thread.
  tasks_[task] =
      !body || body->blocks
          ? spawn_actor<task_ref, task_state>(system, std::move(work), std::move(runner), is_stopped_, graph_->guard)
          : spawn_actor<task_ref, task_state, caf::no_spawn_options>(system, std::move(work), std::move(runner),
                                                                     is_stopped_, graph_->guard);
}

void local_tasks::stop_tasks() {
  if (const auto flag = std::exchange(is_stopped_, nullptr))
    *flag = true;
  for (const auto& [id, task] : std::exchange(tasks_, {}))
    task.send(stop_task{});
}

bool local_tasks::deliver(envelope& message) {
  const auto found = tasks_.find(message.to);
  if (found == tasks_.end())
    return false;
  found->second.send(std::move(message));
  return true;
}

bool is_remote_task(const region_graph& graph, const topology& shape, task_id task) {
  const auto is_sound = [&shape](const stage_shape& next) {
    return next.workers <= max_workers * max_workers &&
           std::ranges::all_of(next.inputs, [&shape](std::uint32_t input) { return input < shape.stages.size(); });
  };
  const auto has_workers = [&shape](std::uint32_t stage) { return shape.stages[stage].workers > 0; };
  return task.stage < std::min(graph.stages.size(), shape.stages.size()) && is_remote(graph.stages[task.stage]) &&
         has_workers(task.stage) && std::ranges::all_of(shape.successors(task.stage), has_workers) &&
         shape.key_groups > 0 && shape.key_groups <= 4096 && std::ranges::all_of(shape.stages, is_sound);
}

} // namespace weir::detail
