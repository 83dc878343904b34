// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/region/local_tasks.hpp>

#include <weir/actors/detail/alarm.hpp>
#include <weir/actors/detail/spawn_actor.hpp>
#include <weir/runtime/region/task_input.hpp>

namespace weir::detail {

namespace {

/// The actor of one task. Once `is_stopped` is set, it skips the envelopes that are left in its mailbox.
class task_state {
public:
  task_state(task_ref::self_type self, task_id id, std::unique_ptr<task_work> work, ack_state::policy source_policy,
             post_function post, std::shared_ptr<node_state> state, std::shared_ptr<std::atomic<bool>> is_stopped,
             shared_guard guard)
      : self_{self}, work_{std::move(work)},
        task_input_{id, *work_, std::move(source_policy), std::move(post), std::move(state)},
        is_stopped_{std::move(is_stopped)}, guard_{std::move(guard)}, alarm_{self, wakeup_} {}

  void handle(wake /*message*/) { poll_once(nullptr); }
  void handle(envelope& next) { poll_once(&next); }
  void handle(stop_task /*request*/) { self_->quit(); }

private:
  void poll_once(envelope* next) {
    wakeup_.rearm();
    const handler_guard::call running{*guard_};
    if (!running.is_admitted())
      *is_stopped_ = true;
    try {
      if (next && !*is_stopped_)
        task_input_.take(std::move(*next));
      if (!*is_stopped_)
        alarm_.set(task_input_.step(std::chrono::steady_clock::now()));
    } catch (const std::exception& thrown) {
      crash(thrown.what());
    } catch (...) {
      crash("something that is no std::exception");
    }
    if (*is_stopped_)
      self_->quit();
  }

  void crash(const std::string& what) {
    task_input_.report({{errc::actor_failed, "it threw: " + what}});
    self_->quit();
  }

  caf::event_based_actor* self_;
  std::unique_ptr<task_work> work_;
  task_input task_input_;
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
  const auto& body = std::get<handler_stage>(graph_->stages.at(task.stage).body);
  const post_function post = actor_callback<envelope>(owner_, [post = post_, is_stopped = is_stopped_](envelope next) {
    if (!*is_stopped)
      post(std::move(next));
  });
  auto& system = owner_->system();
  auto work = body.make();
  tasks_[task] = body.blocks ? spawn_actor<task_ref, task_state>(system, task, std::move(work), source_policy, post,
                                                                 state_, is_stopped_, graph_->guard)
                             : spawn_actor<task_ref, task_state, caf::no_spawn_options>(system, task, std::move(work),
                                                                                        source_policy, post, state_,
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
    return next.workers > 0 && next.workers <= max_workers * max_workers &&
           std::ranges::all_of(next.inputs, [&shape](std::uint32_t input) { return input < shape.stages.size(); });
  };
  return task.stage < std::min(graph.stages.size(), shape.stages.size()) && is_remote(graph.stages[task.stage]) &&
         shape.key_groups > 0 && shape.key_groups <= 4096 && std::ranges::all_of(shape.stages, is_sound);
}

} // namespace weir::detail
