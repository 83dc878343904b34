// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/state_delivery.hpp>

namespace weir::detail {

namespace {

/// The local tasks share the memory equally. A remote one has as much as a single local one would.
std::size_t memory_of_a_task(const region_rules& rules, const topology& shape, const stage_shape& stage) {
  std::size_t tasks = 0;
  for (const auto& next : shape.stages)
    if (next.state != stage_id{} && next.scope != stage_scope::actor && !next.is_remote)
      tasks += next.workers;
  return rules.task_memory / std::max<std::size_t>(stage.is_remote ? stage.workers : tasks, 1);
}

} // namespace

std::map<task_id, restore_request> make_restore_requests(const region_rules& rules, const topology& shape,
                                                         partition_table& partitions, const partition_list& sources,
                                                         bool begins_epoch) {
  restore_request common{0, {.is_whole = begins_epoch}, begins_epoch ? shape : topology{}};
  for (const auto& source : sources)
    if (source != global_partition())
      common.content.offsets[source] = partitions.at(source).resume_at();
  std::map<task_id, restore_request> requests;
  for (std::uint32_t index = 1; index < shape.stages.size(); ++index) {
    const auto& stage = shape.stages[index];
    auto request = common;
    request.content.memory = memory_of_a_task(rules, shape, stage);
    for (const auto& source : sources) {
      if (stage.state == stage_id{} || (stage.scope == stage_scope::shared) != (source == global_partition()))
        continue;
      if (stage.is_remote)
        request.remote_states[source] = partitions.at(source).base_state();
      else
        request.content.checkpoints[source] = partitions.at(source).state().lease();
    }
    for (const auto& source : stage.has_time() ? sources : partition_list{}) {
      request.timed.output_from[source] = partitions.at(source).output_from();
      request.timed.clocks[source] = partitions.at(source).clock();
    }
    for (task_id task{index, 0}; task.worker < stage.workers; ++task.worker)
      requests[task] = request;
  }
  return requests;
}

void state_pages::add(task_id task, std::shared_ptr<state_lease> state) {
  auto& next = wanted_[{task.stage, state->source()}];
  next.state = std::move(state);
  next.workers.insert(task.worker);
}

expected<std::vector<std::pair<task_id, state_page>>> state_pages::read(const topology& shape, std::size_t bytes) {
  std::vector<std::pair<task_id, state_page>> pages;
  for (bool is_last = true; is_last && !wanted_.empty();) {
    const auto& [stage, source] = wanted_.begin()->first;
    auto& [state, workers, from] = wanted_.begin()->second;
    const auto id = shape.stages[stage].state;
    const auto found = state->scan({from.empty() ? state_key(id, std::nullopt) : from, stage_end_key(id)}, bytes);
    if (!found)
      return fail(found.error());
    std::vector<entry_list> parts(shape.stages[stage].workers);
    for (auto rest = found->bytes(); !rest.empty();) {
      const auto entry = take_entry(rest);
      const auto key = parse_state_key(entry.key).value_or(state_place{}).key;
      parts[shape.owner(stage, source, key_group_of(key, shape.key_groups)).worker].add(entry);
      if (rest.empty())
        from = std::string{entry.key} + '\0';
    }
    is_last = found->bytes().size() < bytes;
    for (const auto worker : workers)
      pages.emplace_back(task_id{stage, worker},
                         state_page{0, source, std::make_shared<const entry_list>(std::move(parts[worker])), is_last});
    if (is_last) {
      bytes -= found->bytes().size();
      wanted_.erase(wanted_.begin());
    }
  }
  return pages;
}

} // namespace weir::detail
