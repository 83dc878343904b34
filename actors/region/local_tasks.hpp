// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/continuation.hpp>
#include <weir/actors/region/region_plan.hpp>
#include <weir/runtime/region/node_state.hpp>

namespace weir::detail {

/// Ends a task whose epoch is over.
struct stop_task {};

using task_ref = actor_ref<wake, envelope, stop_task>;

/// The actors that run a region's handlers on one node. Each epoch has new ones, so a task that has crashed or is stuck
/// needs no repair, and nothing of an old epoch is left in a mailbox.
class local_tasks {
public:
  /// `post` runs inside `owner`, and gets the envelopes that the tasks send.
  local_tasks(self_ref<continuation> owner, std::shared_ptr<const region_graph> graph, post_function post);
  local_tasks(const local_tasks&) = delete;
  local_tasks& operator=(const local_tasks&) = delete;
  ~local_tasks() { stop_tasks(); }

  /// Starts one task. If its epoch is new, the tasks of the last epoch are stopped first.
  void start_tasks(task_id task, region_epoch epoch, const ack_state::policy& source_policy);
  void stop_tasks();

  /// Returns false, and leaves the message as it is, if it is for none of these tasks.
  bool deliver(envelope& message);

private:
  self_ref<continuation> owner_;
  std::shared_ptr<const region_graph> graph_;
  post_function post_;
  region_epoch epoch_{};
  std::shared_ptr<std::atomic<bool>> is_stopped_;
  std::map<task_id, task_ref> tasks_;
  std::shared_ptr<node_state> state_ = std::make_shared<node_state>(); ///< Only remote tasks use it.
};

/// Whether a task and its topology, which another node has sent, fit the graph.
bool is_remote_task(const region_graph& graph, const topology& shape, task_id task);

} // namespace weir::detail
