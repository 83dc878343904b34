// SPDX-License-Identifier: Apache-2.0
#include <weir/testing/detail/rig_member.hpp>

#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/region/task_input.hpp>
#include <weir/runtime/region/topic_work.hpp>
#include <weir/runtime/timed/timed_worker.hpp>
#include <weir/testing/detail/or_throw.hpp>

namespace weir::detail {

namespace {

/// The store need not outlast the test, so it does not wait for the disk.
std::unique_ptr<sql_store> open_rig_store(const region_plan& plan, const region_settings& options) {
  auto db = or_throw(open_database(options.store, options.store_within, sql::if_missing::refuse));
  db->run("PRAGMA synchronous = OFF", {});
  return or_throw(open_store(std::move(db), plan.state->plan().layout,
                             static_cast<std::size_t>(options.kept_checkpoints), sql::if_missing::refuse));
}

region_rules rig_rules(const settings& options) {
  auto rules = rules_of(options);
  rules.period = forever;
  return rules;
}

} // namespace

rig_member::rig_member(rig_world& world, settings options, std::shared_ptr<const region_plan> plan, offset_map ends)
    : world_{&world}, options_{std::move(options)}, plan_{std::move(plan)},
      store_{open_rig_store(*plan_, *options_.region)},
      poller_{world, options_, std::move(ends),
              [this](source_event next) {
                queue_for_coordinator(events, [this, next = std::move(next)] { machine_.hear(next); });
              }},
      machine_{rig_rules(options_), *this, plan_->state} {}

rig_member::~rig_member() {
  tasks_.clear();
  plan_->state->close();
}

void rig_member::queue_for_coordinator(queue kind, action next) {
  queues_.at(kind).emplace_back([this, next = std::move(next)] {
    next();
    due_ = machine_.step();
  });
}

void rig_member::add_actions(std::vector<action>& actions) {
  if (std::exchange(has_stopped_tasks_, false))
    tasks_.clear();
  poller_.report_ends();
  for (auto& waiting : queues_)
    if (!waiting.empty())
      actions.emplace_back([&waiting] {
        const auto next = std::move(waiting.front());
        waiting.pop_front();
        next();
      });
  if (due_ <= world_->now)
    actions.emplace_back([this] { due_ = machine_.step(); });
  for (auto& [id, task] : tasks_) {
    if (!task.mailbox.empty())
      actions.emplace_back([this, &next = task] { run_task(next, true); });
    if (task.has_work)
      actions.emplace_back([this, &next = task] { run_task(next, false); });
  }
  for (const auto& source : poller_.ready())
    actions.emplace_back([this, source] { poller_.send_batch(source); });
}

void rig_member::run_task(running_task& task, bool takes_message) {
  if (takes_message) {
    auto next = std::move(task.mailbox.front());
    task.mailbox.pop_front();
    task.runner->take(std::move(next));
  }
  task.has_work = takes_message || task.runner->step(world_->now) <= world_->now;
}

void rig_member::wake() {
  for (auto& [id, task] : tasks_)
    task.has_work = true;
}

void rig_member::log(severity level, const std::string& line) {
  if (options_.logger)
    logger{options_.logger}.write(level, line);
}

void rig_member::tell(source_command command) {
  queues_[commands].emplace_back([this, command = std::move(command)] { poller_.obey(command); });
}

void rig_member::post(envelope message) {
  if (message.to == source_task_id)
    queue_for_coordinator(from_tasks, [this, message = std::move(message)] { machine_.receive(message); });
  else if (message.epoch == machine_.epoch())
    tasks_.at(message.to).mailbox.push_back(std::move(message));
}

expected<topology> rig_member::start_tasks() {
  const auto& graph = *plan_->graph;
  topology shape{static_cast<std::uint32_t>(graph.options.key_groups), {}};
  for (const auto& stage : graph.stages)
    shape.stages.emplace_back(stage.shape).is_remote = false;
  tasks_.clear();
  has_stopped_tasks_ = false;
  for (const auto id : shape.tasks())
    tasks_.emplace(id, make_task(id));
  return shape;
}

rig_member::running_task rig_member::make_task(task_id id) {
  const auto& stage = plan_->graph->stages[id.stage];
  const post_function send = [this](envelope next) { post(std::move(next)); };
  std::unique_ptr<task_work> work;
  if (const auto* handler = std::get_if<handler_stage>(&stage.body)) {
    work = handler->make();
  } else if (const auto* output = std::get_if<topic_stage>(&stage.body)) {
    work = std::make_unique<topic_work>(output->topic, std::bind_front(&rig_member::produce, this),
                                        [this](const topic_partition& source) { return machine_.output_from(source); });
  } else if (std::holds_alternative<actor_stage>(stage.body)) {
    or_throw<void>(fail(errc::invalid_option,
                        "a timed_rig has no actor system for the stage '" + stage.shape.name +
                            "'; write its records to a topic in the test, and give its actor a rig of its own"));
  }
  if (work) {
    auto runner = std::make_unique<task_input>(id, *work, record_policy(options_), send);
    return {std::move(work), std::move(runner)};
  }
  // The worker reads this clock to end a slice of its work.
  const auto clock = [this, reads = 0]() mutable {
    return world_->now + std::chrono::hours{++reads % 64 == 0 || world_->happens(2) ? 1 : 0};
  };
  return {nullptr, make_timed_worker(id, plan_->graph->timed_plans.at(id.stage), record_policy(options_), send,
                                     {clock, [this] { return world_->wall_time; }})};
}

void rig_member::use_store(store_lane lane, std::function<continuation(checkpoint_store&)> job) {
  const auto kind = lane == store_lane::background ? background : store_answers;
  queues_.at(kind).emplace_back([this, kind, job = std::move(job)] { queue_for_coordinator(kind, job(*store_)); });
}

void rig_member::transact(transaction_step step, completion then) {
  queues_[producer].emplace_back([this, step = std::move(step), then = std::move(then)] {
    if (step.action == transaction_action::offer)
      offered_ = step.offsets;
    else if (step.action == transaction_action::commit)
      world_->commit(std::exchange(transaction_, {}), std::exchange(offered_, {}));
    queue_for_coordinator(producer, [then] { then({}); });
  });
}

void rig_member::close_output() {
  queues_[producer].clear();
  transaction_.clear();
  offered_.clear();
}

void rig_member::write_dead_letter(const packed_batch& /*batch*/, const record_failure& /*cause*/, completion then) {
  queue_for_coordinator(producer, [then = std::move(then)] {
    then(fail(errc::unsupported, "tasks with time write their own dead letters"));
  });
}

void rig_member::produce(record_set records, produce_handler then) {
  queue_for_coordinator(producer, [this, records = std::move(records), then = std::move(then)] {
    then({rig_world::prepare(records, *options_.output).map([this](record_set sent) {
      if (options_.region->is_transactional)
        transaction_.push_back(std::move(sent));
      else
        world_->append(sent);
      return delivery_report{};
    })});
  });
}

} // namespace weir::detail
