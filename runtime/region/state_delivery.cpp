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

expected<void> add_entries(const topology& shape, std::uint32_t stage, const state_lease& state,
                           std::map<task_id, restoration>& contents) {
  const auto& source = state.source();
  std::vector<entry_list> parts(shape.stages[stage].workers);
  const auto add = [&](const entry_view& entry) {
    const auto key = parse_state_key(entry.key).value_or(state_place{}).key;
    parts[shape.owner(stage, source, key_group_of(key, shape.key_groups)).worker].add(entry);
    return true;
  };
  const auto id = shape.stages[stage].state;
  return visit_entries(pages_of(state), {state_key(id, std::nullopt), stage_end_key(id)}, add).map([&] {
    for (task_id task{stage, 0}; task.worker < parts.size(); ++task.worker)
      contents[task].states[source] = std::make_shared<const entry_list>(std::move(parts[task.worker]));
  });
}

} // namespace

expected<std::map<task_id, restoration>> make_restorations(const region_rules& rules, const topology& shape,
                                                           partition_table& partitions, const partition_list& sources,
                                                           bool begins_epoch) {
  restoration common{.is_whole = begins_epoch};
  for (const auto& source : sources)
    if (source != global_partition())
      common.offsets[source] = partitions.at(source).resume_at();
  std::map<task_id, restoration> contents;
  for (std::uint32_t index = 1; index < shape.stages.size(); ++index) {
    const auto& stage = shape.stages[index];
    auto content = common;
    content.memory = memory_of_a_task(rules, shape, stage);
    for (const auto& source : sources)
      if (stage.state != stage_id{} && (stage.scope == stage_scope::shared) == (source == global_partition()))
        content.checkpoints[source] = partitions.at(source).state().lease();
    const auto sent = stage.is_remote ? std::exchange(content.checkpoints, {}) : decltype(content.checkpoints){};
    for (task_id task{index, 0}; task.worker < stage.workers; ++task.worker)
      contents[task] = content;
    for (const auto& [source, checkpoint] : sent)
      if (const auto added = add_entries(shape, index, *partitions.at(source).state().lease(), contents); !added)
        return fail(added.error());
  }
  return contents;
}

} // namespace weir::detail
