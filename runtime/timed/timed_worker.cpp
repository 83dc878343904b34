// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/timed/timed_worker.hpp>

#include <weir/protocol/detail/state/cache_memory.hpp>
#include <weir/runtime/timed/timed_task.hpp>

namespace weir::detail {

namespace {

class timed_worker final : public task_runner {
public:
  timed_worker(task_id self, std::shared_ptr<const timed_plan> plan, ack_state::policy policy, post_function post,
               worker_surroundings outside)
      : self_{self}, plan_{std::move(plan)}, policy_{std::move(policy)}, post_{std::move(post)},
        outside_{std::move(outside)} {}

  bool take(envelope message) override try {
    if (auto* request = std::get_if<restore_request>(&message.content);
        request && request->content.is_whole && !has_failed_)
      begin(message.epoch, *request);
    if (context_ && !has_failed_)
      std::visit([&](auto& content) { handle(message.from, content); }, message.content);
    return true;
  } catch (const state_failure& failure) {
    report(*failure.cause);
    return false;
  }

  instant step(instant now) override try {
    if (!context_ || has_failed_)
      return never;
    const auto wall_time = set_wall_time();
    auto* task = may_run() ? choose_task() : nullptr;
    if (task)
      run(*task, now);
    send_reports(now);
    if (task)
      return now;
    auto wakes_at = end_of_time;
    for (const auto& [partition, next] : tasks_)
      wakes_at = std::min(wakes_at, may_run() ? next.wakes_at() : end_of_time);
    return std::min(next_report_, deadline_after(now, milliseconds{wakes_at - wall_time}));
  } catch (const state_failure& failure) {
    report(*failure.cause);
    return never;
  }

  void report(fault problem) override {
    if (!std::exchange(has_failed_, true))
      tell(std::move(problem));
  }

private:
  void tell(decltype(envelope::content) content) const { post_({epoch_, self_, source_task_id, std::move(content)}); }

  void begin(region_epoch epoch, restore_request& request) {
    epoch_ = epoch;
    shape_ = request.shape;
    memory_ = request.content.memory;
    context_ = std::make_unique<worker_context>(worker_context{plan_.get(),
                                                               policy_,
                                                               std::move(request.timed.exhausted),
                                                               {self_, epoch, shape_, post_},
                                                               std::bind_front(&timed_worker::tell, this)});
  }

  void handle(task_id /*from*/, const restore_request& request) {
    const auto& group = plan_->group;
    for (const auto& source : request.content.dropped) {
      if (const auto found = tasks_.find(source.partition);
          found != tasks_.end() && group.find(source.topic) != nullptr) {
        found->second.release();
        tasks_.erase(found);
      }
    }
    const auto is_given = [&request](const topic_partition& source) {
      return request.content.offsets.contains(source);
    };
    for (const auto& [source, at] : request.content.offsets)
      if (source.topic == group.lead() && shape_.owner(self_.stage, source, 0) == self_ &&
          std::ranges::all_of(group.partitions_of(source.partition), is_given))
        tasks_.try_emplace(source.partition, *context_, source.partition, request);
    context_->queue_bytes = plan_->queue_bytes / std::max<std::size_t>(tasks_.size(), 1);
    tell(restored_state{request.round});
  }

  /// Gives null if the task is gone.
  timed_input* input_of(const topic_partition& source) {
    const auto found = tasks_.find(source.partition);
    if (found == tasks_.end())
      return nullptr;
    found->second.set_wall_time(to_event_time(outside_.wall_time()));
    return &found->second.wake_input(source.topic);
  }

  void handle(task_id /*from*/, edge_batch& next) {
    if (auto* input = input_of(next.batch.source))
      input->deliver(std::move(next));
    else
      tell(edge_ack{next.sequence, {}});
  }

  void handle(task_id /*from*/, const timed_message& message) {
    if (const auto* opened = std::get_if<timed_messages::opened>(&message.content)) {
      if (auto* input = input_of(opened->source))
        input->note_opened(opened->run_start);
    } else if (const auto* change = std::get_if<timed_messages::end_changed>(&message.content)) {
      if (auto* input = input_of(change->source))
        input->note_end(change->end);
    } else if (const auto* answer = std::get_if<timed_messages::written>(&message.content)) {
      context_->output.note(*answer);
    } else if (std::holds_alternative<timed_messages::resume>(message.content)) {
      is_paused_ = false;
    }
  }

  /// The tasks then wait, because their next output belongs to the next transaction.
  void handle(task_id /*from*/, const barrier& next) {
    set_wall_time();
    auto& captured = captured_.emplace(captured_state{next.round, {}});
    for (auto& [partition, task] : tasks_)
      task.capture(next, captured);
    context_->output.flush();
    context_->output.send_barrier(next);
    is_paused_ = true;
    has_asked_ = context_->wants_checkpoint = false;
    added_bytes_ = 0;
    announced_at_ = context_->output.rekeyed_bytes();
    send_captured();
    shrink_caches(
        [this](const auto& visit) {
          for (auto& [partition, task] : tasks_)
            task.stages().for_each_cache(visit);
        },
        memory_ / 2);
  }

  void handle(task_id from, edge_ack& ack) {
    context_->output.acknowledge(from, std::move(ack));
    send_captured();
  }

  void handle(task_id /*from*/, const auto& /*other*/) {}

  /// A stage without time may still reject a record, which must stop the checkpoint.
  void send_captured() {
    if (!captured_ || !context_->output.is_handled())
      return;
    auto ready = std::move(*captured_);
    captured_.reset();
    tell(std::move(ready));
  }

  event_time set_wall_time() {
    const auto now = to_event_time(outside_.wall_time());
    for (auto& [partition, task] : tasks_)
      task.set_wall_time(now);
    return now;
  }

  /// Half of the memory is for what the caches have kept, and the other half for what they add until the next capture.
  [[nodiscard]] bool is_memory_full(std::size_t added) const { return added > memory_ / 2; }
  [[nodiscard]] bool may_run() const {
    return !is_paused_ && !is_memory_full(added_bytes_) && !context_->output.is_full();
  }

  /// The task with the lowest clock goes first, so that the readers of a rekey topic need not hold much of the others.
  /// Each eighth choice goes round, so that none starves.
  timed_task* choose_task() {
    const bool is_in_turn = ++choices_ % 8 == 0;
    const auto order = [&](auto& next) {
      return is_in_turn ? std::pair<event_time, std::int32_t>{next.first <= last_in_turn_, next.first}
                        : std::pair{next.second.stages().watermark, next.first};
    };
    auto chosen = tasks_.end();
    for (auto next = tasks_.begin(); next != tasks_.end(); ++next)
      if (next->second.is_ready() && (chosen == tasks_.end() || order(*next) < order(*chosen)))
        chosen = next;
    if (chosen == tasks_.end())
      return nullptr;
    last_in_turn_ = is_in_turn ? chosen->first : last_in_turn_;
    return &chosen->second;
  }

  void run(timed_task& task, instant begun) {
    constexpr milliseconds slice{2};
    constexpr int max_steps = 128;
    auto others = added_bytes_ - std::min(added_bytes_, task.stages().added_bytes());
    // Reading the clock takes as long as a quick step, and a slow one must not be repeated often.
    for (int steps = 1; task.is_ready() && may_run() && !outside_.is_cancelled();
         steps = std::min(2 * steps, max_steps)) {
      task.run(steps);
      added_bytes_ = others + task.stages().added_bytes();
      if (outside_.now() - begun >= slice)
        break;
    }
    announce_if_due();
    context_->output.flush();
    has_news_ = true;
    const bool has_ended =
        task.is_ended() && std::ranges::all_of(tasks_, [](const auto& next) { return next.second.is_ended(); });
    if ((is_memory_full(added_bytes_) || context_->wants_checkpoint || has_ended) && !std::exchange(has_asked_, true))
      tell(checkpoint_wanted{});
  }

  /// A reader holds the others' records while it waits for a sender that has had nothing for it. Progress between the
  /// checkpoints keeps that small.
  void announce_if_due() {
    const auto period =
        std::max<std::size_t>(1U << 20U, tasks_.size() * static_cast<std::size_t>(plan_->group.partitions) * 4096);
    if (context_->output.rekeyed_bytes() - announced_at_ < period)
      return;
    for (auto& [partition, task] : tasks_)
      task.announce();
    announced_at_ = context_->output.rekeyed_bytes();
  }

  void send_reports(instant now) {
    constexpr milliseconds period{200};
    constexpr std::chrono::seconds idle_period{10}; // The coordinator logs a task that stands still.
    next_report_ = last_report_ + (has_news_ ? period : idle_period);
    if (now < next_report_)
      return;
    timed_messages::reports all;
    for (const auto& [partition, task] : tasks_)
      all.tasks.push_back(task.report());
    tell(timed_message{std::move(all)});
    has_news_ = false;
    last_report_ = now;
    next_report_ = now + idle_period;
  }

  task_id self_;
  std::shared_ptr<const timed_plan> plan_;
  ack_state::policy policy_;
  post_function post_;
  worker_surroundings outside_;

  region_epoch epoch_{};
  topology shape_;
  std::size_t memory_ = 0;
  std::unique_ptr<worker_context> context_;
  std::map<std::int32_t, timed_task> tasks_;
  std::optional<captured_state> captured_;
  bool has_failed_ = false;
  bool is_paused_ = false;
  bool has_asked_ = false; ///< It has asked for a checkpoint since its last capture.
  std::size_t added_bytes_ = 0;
  std::size_t announced_at_ = 0;
  std::uint64_t choices_ = 0;
  std::int32_t last_in_turn_ = -1;
  bool has_news_ = false;
  instant last_report_;
  instant next_report_ = never;
};

} // namespace

std::unique_ptr<task_runner> make_timed_worker(task_id self, std::shared_ptr<const timed_plan> plan,
                                               ack_state::policy source_policy, post_function post,
                                               worker_surroundings surroundings) {
  return std::make_unique<timed_worker>(self, std::move(plan), std::move(source_policy), std::move(post),
                                        std::move(surroundings));
}

} // namespace weir::detail
