// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/topology.hpp>

#include <algorithm>
#include <array>

namespace weir::detail {

std::string stage_shape::stored_name() const {
  static constexpr std::array suffixes{"/none", "/key", "/partition", "/shared", "/actor"};
  return !kind.empty() ? name + '/' + kind : name + suffixes.at(static_cast<std::size_t>(scope));
}

std::vector<task_id> topology::tasks() const {
  std::vector<task_id> all;
  for (std::uint32_t stage = 1; stage < stages.size(); ++stage)
    for (std::uint32_t worker = 0; worker < stages[stage].workers; ++worker)
      all.push_back({stage, worker});
  return all;
}

std::vector<std::uint32_t> topology::successors(std::uint32_t stage) const {
  std::vector<std::uint32_t> found;
  for (auto later = stage + 1; later < stages.size(); ++later)
    if (std::ranges::count(stages[later].inputs, stage) > 0)
      found.push_back(later);
  return found;
}

bool topology::splits_by_key(std::uint32_t stage) const {
  const auto& shape = stages.at(stage);
  return shape.workers > 1 && !shape.is_intercepted && shape.topics.empty() &&
         (shape.scope == stage_scope::key || shape.scope == stage_scope::none);
}

task_id topology::owner(std::uint32_t stage, const topic_partition& source, std::uint32_t key_group) const {
  const auto spread = splits_by_key(stage) ? key_group : static_cast<std::uint32_t>(source.partition);
  return {stage, spread % stages.at(stage).workers};
}

std::string topology::describe(task_id task) const {
  const auto& shape = stages.at(task.stage);
  if (!shape.topics.empty())
    return "a task of the topic '" + shape.topics.back() + "'";
  return (shape.workers > 1 ? "worker " + std::to_string(task.worker) + " of " : "") + "the stage '" + shape.name + "'";
}

} // namespace weir::detail
