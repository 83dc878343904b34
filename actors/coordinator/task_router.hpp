// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/coordinator/hook_work.hpp>
#include <weir/actors/nodes/node_registry.hpp>
#include <weir/actors/region/local_tasks.hpp>
#include <weir/runtime/region/task_input.hpp>
#include <weir/runtime/region/topic_work.hpp>

#include <deque>

namespace weir::detail {

/// Places a coordinator's tasks, and routes their envelopes. Handlers run in `local_tasks`, here or on other nodes. The
/// tasks for the application's actors and for output topics run inside the coordinator.
class task_router {
public:
  struct hooks {
    post_function receive; ///< Gets the envelopes for the coordinator itself.
    std::function<void(const fault&)> lose_task;
    std::function<void()> regroup;
    topic_work::send_function produce;
    std::function<void(const caf::actor&)> watch;
    std::function<void()> poll_once;
    topic_work::offset_function output_from;
  };

  task_router(self_ref<continuation> self, const region_plan& plan, const settings& consumer, hooks owner);
  task_router(const task_router&) = delete;
  task_router& operator=(const task_router&) = delete;
  ~task_router();

  expected<topology> start_tasks(region_epoch epoch);
  void stop_tasks();

  void post(envelope message) { posted_.push_back(std::move(message)); }
  /// Delivers what has been posted. Returns whether there was any.
  bool flush();

  [[nodiscard]] std::size_t nodes() const { return peers_.size(); }

  /// Reports a fault if the actor that has ended was a task's.
  void note_end(const caf::actor_addr& address, const std::string& reason);

private:
  struct inner_task {
    std::unique_ptr<task_work> work;
    std::unique_ptr<task_input> input;
  };

  void release_idle_nodes();
  void route(envelope& message);
  void on_peer_event(const peer_event& event);
  [[nodiscard]] bool hosts_tasks(std::uint64_t session) const;

  std::shared_ptr<const region_graph> graph_;
  ack_state::policy source_policy_;
  hooks owner_;
  local_tasks local_tasks_;
  std::map<task_id, inner_task> inner_;
  std::optional<registry_channel> channel_;
  std::map<std::uint64_t, peer> peers_;
  std::map<task_id, peer> remote_;
  region_epoch epoch_{}; ///< 0 between two epochs.
  std::deque<envelope> posted_;
};

} // namespace weir::detail
