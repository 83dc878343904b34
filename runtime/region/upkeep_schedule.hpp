// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/partition_table.hpp>
#include <weir/runtime/region/region_reporter.hpp>
#include <weir/runtime/state/store_upkeep.hpp>

namespace weir::detail {

/// Says when a region's `store_upkeep` takes its next step, and runs that in the background. It outlasts resets.
class upkeep_schedule {
public:
  /// `on_damage` gets a failure that no later step can get over.
  upkeep_schedule(const region_rules& rules, region_effects& effects, partition_table& partitions,
                  region_reporter& reporter, std::function<void(const error&)> on_damage);

  void note_taken(const partition_list& sources);
  void note_checkpoint(const std::map<topic_partition, partition_update>& updates);

  /// Begins a step if there is work, and none is under way.
  void step();

private:
  struct unreviewed {
    std::size_t checkpoints = 0;
    std::size_t bytes = 0;
  };

  void finish_step(const expected<store_upkeep::progress>& outcome);

  const region_rules* rules_;
  region_effects* effects_;
  partition_table* partitions_;
  region_reporter* reporter_;
  std::function<void(const error&)> on_damage_;
  std::shared_ptr<store_upkeep> upkeep_; ///< Only the background uses it.
  std::map<topic_partition, unreviewed> unreviewed_;
  std::set<topic_partition> changed_;
  bool has_work_ = false;
  bool is_busy_ = false;
  std::optional<std::string> last_failure_; ///< If it is set, the next try follows the next checkpoint.
};

} // namespace weir::detail
