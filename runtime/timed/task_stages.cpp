// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/timed/task_stages.hpp>

namespace weir::detail {

task_stages::task_stages(worker_context& worker, const topic_partition& lead,
                         const std::shared_ptr<const checkpoint_reader>& state, const task_record& stored)
    : worker_{&worker}, lead_{lead},
      policy_{.interceptors = worker.policy.interceptors, .codecs = worker.policy.codecs} {
  const auto& plan = *worker.plan;
  partition = lead.partition;
  watermark = stored.position.watermark;
  next_due = next_wall_due = no_time;
  max_lag = std::ranges::max(plan.stages, {}, &timed_node::lag).lag;
  passes_inputs = plan.when_quiet.after.has_value();
  renew_verdicts(policy_);
  for (const auto& node : plan.stages) {
    auto& context = *stages_.emplace_back(running_stage{std::make_unique<stage_context>(*this, node, state)}).context;
    if (const auto found = stored.stages.find(node.schema.id); found != stored.stages.end())
      std::tie(context.floor, context.mark) = found->second;
    stages_.back().stage = node.make(context);
    for (auto& next : context.all_timers)
      timers_.emplace_back(&context, &next);
    if (node.role != node_role::rekey_writer)
      continue;
    const auto known = stored.writers.find(node.topic);
    writers_.try_emplace(node.index, &context,
                         rekey_writer{node.topic, node.partitions, partition, worker.output,
                                      known == stored.writers.end() ? writer_record{} : known->second});
  }
}

timed_stage& task_stages::stage_at(std::uint32_t index) {
  return *std::ranges::find(stages_, index, [](const running_stage& next) { return next.context->node.index; })->stage;
}

void task_stages::write(const stage_context& by, const raw_record& next) {
  has_effects = true;
  auto raw = next;
  if (by.node.role == node_role::rekey_writer) {
    writers_.at(by.node.index).second.add(next, by.watermark(), wall_time, origin_.is_written);
  } else if (by.node.role == node_role::exit) {
    raw.offset = origin_.is_written ? offset{0} : exit_offset;
    worker_->output.add_for_stage(by.node.linked, lead_, raw);
  } else if (!origin_.is_written) {
    // Brokers refuse a time that is far ahead, and Kafka has none before 1970.
    raw.timestamp = next.timestamp < 0 ? -1 : std::min(next.timestamp, wall_time);
    worker_->output.add(by.node.topic, raw, origin_);
  }
}

void task_stages::find_next_timer(bool is_wall) {
  auto& first = (is_wall ? next_wall_due : next_due) = end_of_time;
  for (const auto& next : timers_) {
    if (next.second->is_wall() != is_wall)
      continue;
    if (const auto due = next.second->queue.next() + (is_wall ? 0 : next.first->node.lag); due < first) {
      first = due;
      next_timers_ = next;
    }
  }
}

event_time task_stages::closing_time(std::size_t stage) const {
  const auto& context = *stages_.at(stage).context;
  const auto found = std::ranges::find(context.all_timers, timer_kind::results, &stage_context::timers::kind);
  return found == context.all_timers.end() || !is_set(found->queue.latest()) ? no_time
                                                                             : found->queue.latest() + context.node.lag;
}

bool task_stages::announce(std::optional<sender_progress> progress) {
  bool has_written = false;
  for (auto& [index, writer] : writers_) {
    if (progress)
      progress->clock = writer.first->watermark();
    has_written = writer.second.announce(progress, wall_time) || has_written;
  }
  return has_written;
}

std::vector<shared_entries> task_stages::capture(task_record& stored) {
  std::vector<shared_entries> changes;
  stored.stages.clear();
  for (const auto& [context, stage] : stages_) {
    for (const auto& cache : context->caches)
      changes.push_back(cache.capture());
    context->states.added_bytes = context->indexes.added_bytes = 0;
    if (context->node.schema.id != stage_id{} && (is_set(context->watermark()) || is_set(context->mark)))
      stored.stages[context->node.schema.id] = {context->watermark(), context->mark};
  }
  for (const auto& [index, writer] : writers_)
    stored.writers[writer.first->node.topic] = writer.second.save();
  return changes;
}

void task_stages::for_each_cache(const std::function<void(stage_cache&)>& visit) {
  for (const auto& next : stages_)
    for (auto& cache : next.context->caches)
      visit(cache);
}

std::size_t task_stages::added_bytes() const {
  std::size_t bytes = 0;
  for (const auto& next : stages_)
    bytes += next.context->states.added_bytes + next.context->indexes.added_bytes;
  return bytes;
}

std::uint64_t task_stages::stored_timers() const {
  std::uint64_t count = 0;
  for (const auto& [context, next] : timers_)
    count += next->queue.stored();
  return count;
}

} // namespace weir::detail
