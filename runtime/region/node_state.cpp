// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/node_state.hpp>

namespace weir::detail {

node_state::claimed node_state::claim(region_epoch epoch, task_id task, std::uint32_t workers,
                                      const topic_partition& source, state_id wanted) {
  claimed result{std::make_shared<sent_state>(wanted)};
  const std::scoped_lock lock{mutex_};
  if (auto& kept = copies_[{task, source}]; kept.epoch <= epoch) { // A task of an old epoch may still be running.
    result.is_whole = kept.workers == workers && result.copy->take_over(*kept.copy);
    kept = {epoch, workers, result.copy};
  }
  return result;
}

void node_state::drop(region_epoch epoch, task_id task, const topic_partition& source) {
  const std::scoped_lock lock{mutex_};
  if (const auto found = copies_.find({task, source}); found != copies_.end() && found->second.epoch <= epoch)
    copies_.erase(found);
}

void node_state::drop_before(region_epoch epoch) {
  const std::scoped_lock lock{mutex_};
  std::erase_if(copies_, [epoch](const auto& entry) { return entry.second.epoch < epoch; });
}

} // namespace weir::detail
