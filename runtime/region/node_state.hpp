// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/traffic.hpp>

namespace weir::detail {

/// The state that a node has for the tasks of one coordinator. It outlasts the tasks, so that a reset sends no state
/// again. Any thread may use it.
class node_state {
public:
  struct claimed {
    std::shared_ptr<sent_state> copy;
    bool is_whole = false; ///< Otherwise the task must be sent its pages.
  };

  /// Gives a task its copy of a partition. The number of workers in the task's stage decides which keys that has.
  claimed claim(region_epoch epoch, task_id task, std::uint32_t workers, const topic_partition& source,
                state_id wanted);
  void drop(region_epoch epoch, task_id task, const topic_partition& source);
  /// Drops the copies that no task of this epoch has claimed.
  void drop_before(region_epoch epoch);

private:
  struct kept_copy {
    region_epoch epoch{};
    std::uint32_t workers = 0;
    std::shared_ptr<sent_state> copy;
  };

  std::mutex mutex_;
  std::map<std::pair<task_id, topic_partition>, kept_copy> copies_;
};

} // namespace weir::detail
