// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/traffic.hpp>
#include <weir/runtime/timed/timed_plan.hpp>

namespace weir::detail {

/// The clocks of a worker, and whether it must return because its region is being destroyed.
struct worker_surroundings {
  std::function<instant()> now;
  std::function<timestamp()> wall_time;
  std::function<bool()> is_cancelled = [] { return false; };
};

/// Makes what runs the tasks of one group whose partitions `self` owns, for one epoch. A message only queues work. Each
/// step then runs one task for a few milliseconds, so a barrier waits neither for a backlog nor for a flood of timers.
std::unique_ptr<task_runner> make_timed_worker(task_id self, std::shared_ptr<const timed_plan> plan,
                                               ack_state::policy source_policy, post_function post,
                                               worker_surroundings surroundings);

} // namespace weir::detail
