// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/partition_table.hpp>

namespace weir::detail {

/// Says for each task where it finds its state of the partitions. A local task reads the partitions' backends. A remote
/// one is told which states it needs a copy of.
std::map<task_id, restore_request> make_restore_requests(const region_rules& rules, const topology& shape,
                                                         partition_table& partitions, const partition_list& sources,
                                                         bool begins_epoch);

/// Reads the state that remote tasks lack, a little at a time.
class state_pages {
public:
  /// All calls must come before the first `read`.
  void add(task_id task, std::shared_ptr<state_lease> state);
  void remove(const topic_partition& source) {
    std::erase_if(wanted_, [&source](const auto& entry) { return entry.first.second == source; });
  }
  [[nodiscard]] bool empty() const { return wanted_.empty(); }

  /// Gives the next pages, which have about `bytes` together. A task gets at most one for each partition.
  expected<std::vector<std::pair<task_id, state_page>>> read(const topology& shape, std::size_t bytes);

private:
  struct wanted_state {
    std::shared_ptr<state_lease> state;
    std::set<std::uint32_t> workers;
    std::string from; ///< The first key that has not been read.
  };

  std::map<std::pair<std::uint32_t, topic_partition>, wanted_state> wanted_; ///< By stage and partition.
};

} // namespace weir::detail
