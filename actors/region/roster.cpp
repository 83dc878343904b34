// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/region/roster.hpp>

#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/region/region_wire.hpp>

namespace weir::detail {

roster::roster(caf::event_based_actor* self, const region_plan& plan, const settings& consumer, hooks owner)
    : graph_{plan.graph}, source_policy_{record_policy(consumer)}, owner_{std::move(owner)},
      crew_{self, graph_, [this](envelope message) { post(std::move(message)); }} {
  for (member_id member{1, 0}; member.stage < graph_->stages.size(); ++member.stage) {
    const auto& body = graph_->stages[member.stage].body;
    std::unique_ptr<member_work> work;
    if (const auto* hooked = std::get_if<actor_stage>(&body))
      work = std::make_unique<hook_work>(self, *hooked, owner_.turn, owner_.watch);
    else if (const auto* output = std::get_if<topic_stage>(&body))
      work = std::make_unique<topic_work>(output->topic, owner_.produce, owner_.output_from);
    else
      continue;
    auto guard =
        std::make_unique<gate>(member, *work, source_policy_, [this](envelope message) { post(std::move(message)); });
    inner_[member] = {std::move(work), std::move(guard)};
  }
  if (graph_->hub)
    channel_.emplace(graph_->hub, self, [this](const peer_event& event) { hear(event); });
}

expected<topology> roster::enlist(region_epoch epoch) {
  if (channel_ && peers_.empty())
    return fail(errc::try_later, "no worker node has joined");
  epoch_ = epoch;
  topology shape{static_cast<std::uint32_t>(graph_->options.key_groups), {}};
  for (const auto& stage : graph_->stages) {
    member_id member{static_cast<std::uint32_t>(shape.stages.size()), 0};
    if (is_remote(stage)) {
      for (const auto& [session, node] : peers_)
        for (auto left = stage.shape.workers * node.workers;
             left > 0 && (member.worker == 0 || stage.shape.scope != stage_scope::shared); --left, ++member.worker)
          remote_[member] = node;
    } else if (std::holds_alternative<handler_stage>(stage.body)) {
      for (; member.worker < stage.shape.workers; ++member.worker)
        crew_.enlist(member, epoch, shape.key_groups, source_policy_);
    }
    shape.stages.emplace_back(stage.shape).workers = std::max(member.worker, 1U);
    shape.stages.back().is_intercepted =
        source_policy_.interceptors && std::ranges::count(stage.shape.inputs, entry_member.stage) > 0;
  }
  return shape;
}

void roster::dismiss() {
  epoch_ = {};
  crew_.dismiss();
  for (const auto& [member, inner] : inner_)
    inner.guard->end_run();
  for (const auto& [session, node] : peers_)
    if (channel_ && hosts_members(session))
      channel_->send(node, {});
  remote_.clear();
}

bool roster::flush() {
  const bool had_any = !posted_.empty();
  for (; !posted_.empty(); posted_.pop_front())
    if (posted_.front().epoch == epoch_)
      route(posted_.front());
  return had_any;
}

void roster::route(envelope& message) {
  if (message.to == entry_member) {
    owner_.receive(std::move(message));
  } else if (const auto inner = inner_.find(message.to); inner != inner_.end()) {
    inner->second.guard->take(std::move(message));
  } else if (const auto remote = remote_.find(message.to); remote != remote_.end() && channel_) {
    if (auto* order = std::get_if<restore_order>(&message.content))
      order->keeps_malformed = source_policy_.drops_malformed || source_policy_.buries_malformed;
    channel_->send(remote->second, pack_envelope(message));
  } else {
    crew_.deliver(message);
  }
}

void roster::note_end(const caf::actor_addr& address, const std::string& reason) {
  for (const auto& [member, inner] : inner_)
    if (auto* hooked = dynamic_cast<hook_work*>(inner.work.get()); hooked && hooked->note_end(address))
      inner.guard->report({{errc::actor_failed, "its actor has ended: " + reason}});
}

void roster::hear(const peer_event& event) {
  const auto session = event.node.session;
  if (event.change == peer_change::joined) {
    peers_[session] = event.node;
    owner_.regroup();
  } else if (event.change != peer_change::sent) {
    peers_.erase(session);
    if (hosts_members(session)) // A loss counts, so that a record which kills its node does not kill them all in turn.
      owner_.lose_member({{errc::actor_failed, "the node " + event.node.name + " is lost: " + event.bytes},
                          event.change == peer_change::left ? blame::outside : blame::member});
  } else if (auto message = unpack_envelope(event.bytes); !message) {
    owner_.lose_member({{errc::unreadable_data,
                         "the node " + event.node.name + " sent a damaged message: " + message.error().message}});
  } else if (const auto sender = remote_.find(message->from);
             sender != remote_.end() && sender->second.session == session) {
    post(std::move(*message));
  }
}

bool roster::hosts_members(std::uint64_t session) const {
  return std::ranges::any_of(remote_, [session](const auto& entry) { return entry.second.session == session; });
}

} // namespace weir::detail
