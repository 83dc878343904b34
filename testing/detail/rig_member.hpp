// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/region/region_plan.hpp>
#include <weir/runtime/region/region_machine.hpp>
#include <weir/testing/detail/rig_poller.hpp>

#include <deque>

namespace weir::detail {

/// One member of a `timed_rig`: a real coordinator and real tasks, with queues in place of their actors. Destroying it
/// is like killing its process.
class rig_member final : private region_effects {
public:
  using action = std::function<void()>;

  rig_member(rig_world& world, settings options, std::shared_ptr<const region_plan> plan, offset_map ends);
  rig_member(const rig_member&) = delete;
  rig_member& operator=(const rig_member&) = delete;
  ~rig_member() override;

  [[nodiscard]] rig_poller& poller() { return poller_; }
  [[nodiscard]] const region_state& state() const { return *plan_->state; }

  /// Adds what could happen next. The first is what a run without a seed does.
  void add_actions(std::vector<action>& actions);
  /// A clock has moved.
  void wake();
  /// When the coordinator wants its next step.
  [[nodiscard]] instant due() const { return due_; }

private:
  /// The messages of each queue keep their order.
  enum queue : std::uint8_t { events, commands, from_tasks, store_answers, background, producer, queue_count };

  struct running_task {
    std::unique_ptr<task_work> work;
    std::unique_ptr<task_runner> runner;
    std::deque<envelope> mailbox{};
    bool has_work = false;
  };

  instant now() override { return world_->now; }
  timestamp wall_time() override { return world_->wall_time; }
  std::uint64_t random() override { return world_->random(); }
  void log(severity level, const std::string& line) override;
  void tell(source_command command) override;
  void post(envelope message) override;
  expected<topology> start_tasks() override;
  void stop_tasks() override { has_stopped_tasks_ = true; }
  void use_store(store_lane lane, std::function<continuation(checkpoint_store&)> job) override;
  void transact(transaction_step step, completion then) override;
  void close_output() override;
  void write_dead_letter(const packed_batch& batch, const record_failure& cause, completion then) override;
  void produce(record_set records, produce_handler then) override;

  /// The coordinator takes a step after it.
  void queue_for_coordinator(queue kind, action next);
  running_task make_task(task_id id);
  void run_task(running_task& task, bool takes_message);

  rig_world* world_;
  settings options_;
  std::shared_ptr<const region_plan> plan_;
  std::unique_ptr<sql_store> store_;
  std::array<std::deque<action>, queue_count> queues_;
  rig_poller poller_;
  region_machine machine_;
  instant due_ = never;
  std::map<task_id, running_task> tasks_;
  bool has_stopped_tasks_ = false;
  std::vector<record_set> transaction_;
  commit_map offered_;
};

} // namespace weir::detail
