// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/coordinator/task_router.hpp>

#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/region/region_wire.hpp>

namespace weir::detail {

task_router::task_router(self_ref<continuation> self, const region_plan& plan, const settings& consumer, hooks owner)
    : graph_{plan.graph}, source_policy_{record_policy(consumer)}, owner_{std::move(owner)},
      local_tasks_{self, graph_, [this](envelope message) { post(std::move(message)); }} {
  for (task_id task{1, 0}; task.stage < graph_->stages.size(); ++task.stage) {
    const auto& body = graph_->stages[task.stage].body;
    std::unique_ptr<task_work> work;
    if (const auto* hooked = std::get_if<actor_stage>(&body))
      work = std::make_unique<hook_work>(self, *hooked, owner_.poll_once, owner_.watch);
    else if (const auto* output = std::get_if<topic_stage>(&body))
      work = std::make_unique<topic_work>(output->topic, owner_.produce, owner_.output_from);
    else
      continue;
    auto input = std::make_unique<task_input>(task, *work, source_policy_,
                                              [this](envelope message) { post(std::move(message)); });
    inner_[task] = {std::move(work), std::move(input)};
  }
  if (graph_->node_registry)
    channel_.emplace(graph_->node_registry, self, [this](const peer_event& event) { on_peer_event(event); });
}

task_router::~task_router() {
  stop_tasks();
  release_idle_nodes();
}

expected<topology> task_router::start_tasks(region_epoch epoch) {
  if (channel_ && peers_.empty())
    return fail(errc::try_later, "no worker node has joined");
  epoch_ = epoch;
  topology shape{static_cast<std::uint32_t>(graph_->options.key_groups), {}};
  for (const auto& stage : graph_->stages) {
    task_id task{static_cast<std::uint32_t>(shape.stages.size()), 0};
    if (is_remote(stage)) {
      for (const auto& [session, node] : peers_)
        for (auto left = stage.shape.workers * node.workers;
             left > 0 && (task.worker == 0 || stage.shape.scope != stage_scope::shared); --left, ++task.worker)
          remote_[task] = node;
    } else if (std::holds_alternative<handler_stage>(stage.body) || std::holds_alternative<timed_node>(stage.body)) {
      for (; task.worker < stage.shape.workers; ++task.worker)
        local_tasks_.start_tasks(task, epoch, source_policy_);
    }
    shape.stages.emplace_back(stage.shape).workers =
        inner_.contains({task.stage, 0}) || task.stage == source_task_id.stage ? 1 : task.worker;
    shape.stages.back().is_intercepted =
        source_policy_.interceptors && std::ranges::count(stage.shape.inputs, source_task_id.stage) > 0;
  }
  release_idle_nodes();
  return shape;
}

void task_router::stop_tasks() {
  epoch_ = {};
  local_tasks_.stop_tasks();
  for (const auto& [task, inner] : inner_)
    inner.input->end_run();
  for (const auto& [session, node] : peers_)
    if (channel_ && hosts_tasks(session))
      channel_->send(node, pack_envelope({{}, source_task_id, source_task_id, epoch_end{}}));
  remote_.clear();
}

/// Has the nodes without tasks drop the state that they may have of an earlier epoch.
void task_router::release_idle_nodes() {
  for (const auto& [session, node] : peers_)
    if (channel_ && !hosts_tasks(session))
      channel_->send(node, {});
}

bool task_router::flush() {
  const bool had_any = !posted_.empty();
  for (; !posted_.empty(); posted_.pop_front())
    if (posted_.front().epoch == epoch_)
      route(posted_.front());
  return had_any;
}

void task_router::route(envelope& message) {
  if (message.to == source_task_id) {
    owner_.receive(std::move(message));
  } else if (const auto inner = inner_.find(message.to); inner != inner_.end()) {
    inner->second.input->take(std::move(message));
  } else if (const auto remote = remote_.find(message.to); remote != remote_.end() && channel_) {
    if (auto* restore = std::get_if<restore_request>(&message.content))
      restore->keeps_malformed = source_policy_.drops_malformed || source_policy_.dead_letters_malformed;
    channel_->send(remote->second, pack_envelope(message));
  } else {
    local_tasks_.deliver(message);
  }
}

void task_router::note_end(const caf::actor_addr& address, const std::string& reason) {
  for (const auto& [task, inner] : inner_)
    if (auto* hooked = dynamic_cast<hook_work*>(inner.work.get()); hooked && hooked->note_end(address))
      inner.input->report({{errc::actor_failed, "its actor has ended: " + reason}});
}

void task_router::on_peer_event(const peer_event& event) {
  const auto session = event.node.session;
  if (event.change == peer_change::joined) {
    peers_[session] = event.node;
    owner_.regroup();
  } else if (event.change != peer_change::sent) {
    peers_.erase(session);
    // A lost node counts as a failure of its tasks, so that a record which kills its node does not kill every node.
    if (hosts_tasks(session))
      owner_.lose_task({{errc::actor_failed, "the node " + event.node.name + " is lost: " + event.bytes},
                        event.change == peer_change::left ? failure_class::outside : failure_class::task});
  } else if (auto message = unpack_envelope(event.bytes); !message) {
    owner_.lose_task({{errc::unreadable_data,
                       "the node " + event.node.name + " sent a damaged message: " + message.error().message}});
  } else if (const auto sender = remote_.find(message->from);
             sender != remote_.end() && sender->second.session == session) {
    post(std::move(*message));
  }
}

bool task_router::hosts_tasks(std::uint64_t session) const {
  return std::ranges::any_of(remote_, [session](const auto& entry) { return entry.second.session == session; });
}

} // namespace weir::detail
