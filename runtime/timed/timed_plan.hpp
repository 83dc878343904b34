// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/region_options.hpp>
#include <weir/protocol/detail/timed/task_group.hpp>
#include <weir/protocol/detail/timed/timed_node.hpp>

namespace weir::detail {

/// All that the tasks of one group run.
struct timed_plan {
  task_group group;
  std::vector<timed_node> stages; ///< Each after its inputs.
  stage_id state{};               ///< That under which the tasks store their clocks.
  quiet_rule when_quiet{};
  bool closes_at_end = false;
  bool trusts_partitioner = false;
  std::string dead_letter_topic{};
  std::size_t queue_bytes = 0; ///< What one worker may hold for each rekey topic, of senders that are ahead.
  std::map<stage_id, std::string> other_stages{}; ///< The region's stages with state that other groups have.
  std::string kinds{};                            ///< The `stage_shape::kind` of each of `stages`.
};

} // namespace weir::detail
