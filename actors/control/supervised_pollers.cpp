// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/control/supervised_pollers.hpp>

#include <algorithm>

namespace weir::detail {

supervised_pollers::supervised_pollers(self_ref<poller_report> self, std::vector<poller_parts> parts,
                                       supervisor::hooks owner)
    : self_{self}, pollers_(parts.size()), supervisor_{std::move(parts), *this, std::move(owner)} {}

template <class Message>
void supervised_pollers::tell_all(const Message& message) {
  for (const auto& poller : pollers_)
    if (poller)
      poller.send(message);
}

void supervised_pollers::attach(const attach_receivers& added) {
  for (const auto& target : added.receivers) {
    if (std::ranges::any_of(receivers_, [&target](const auto& known) { return known.receivers.front() == target; }))
      continue;
    receivers_.push_back({{target}, added.wrap});
    missing_receivers_ -= std::min<std::size_t>(missing_receivers_, 1);
    watch(target);
  }
  tell_all(added);
}

void supervised_pollers::attach(const attach_listener& added) {
  listener_ = added.listener;
  tell_all(added);
}

void supervised_pollers::start(poller_parts parts) {
  auto& poller = pollers_.at(parts.index);
  poller = spawn_poller(self_->system(), std::move(parts), self_.ref());
  watch(poller.actor());
  if (listener_)
    poller.send(attach_listener{listener_});
  if (!receivers_.empty() || missing_receivers_ > 0)
    poller.send(restore_receivers{receivers_, missing_receivers_});
}

void supervised_pollers::stop(std::size_t index, milliseconds timeout) {
  pollers_[index].send(stop_request{timeout});
}

void supervised_pollers::stop_for_replacement(std::size_t index) {
  pollers_[index].send(detail::stop_for_replacement{});
}

template <class Reply, class Request>
void supervised_pollers::ask(std::size_t index, const Request& request, const reply_handler<Reply>& then) {
  const auto on_error = [this, then](const caf::error& reason) { then(fail(from_caf(self_->system(), reason))); };
  auto sent = pollers_[index].request(self_, caf::infinite, request);
  if constexpr (std::is_void_v<Reply>)
    std::move(sent).then([then] { then({}); }, on_error);
  else if constexpr (!has_type_id<Reply>)
    std::move(sent).then([then](const local_message& reply) { then(*reply.get_if<Reply>()); }, on_error);
  else
    std::move(sent).then([then](const Reply& reply) { then(reply); }, on_error);
}

void supervised_pollers::commit(std::size_t index, milliseconds timeout, const reply_handler<void>& then) {
  ask<void>(index, commit_request{timeout}, then);
}

void supervised_pollers::snapshot_assignment(std::size_t index, const reply_handler<assignment_snapshot>& then) {
  ask<assignment_snapshot>(index, snapshot_request{}, then);
}

void supervised_pollers::change(std::size_t index, const desired_state_change& wanted,
                                const reply_handler<assignment_snapshot>& then) {
  ask<assignment_snapshot>(index, wanted, then);
}

void supervised_pollers::ask_status(std::size_t index, const reply_handler<consumer_status>& then) {
  ask<consumer_status>(index, status_request{}, then);
}

void supervised_pollers::tell_listener(const assignment_event& event) {
  if (listener_)
    seam::send_anonymously(listener_, event);
}

void supervised_pollers::watch(const caf::actor& other) {
  seam::monitor(self_, other,
                [this](const caf::actor_addr& address, const caf::error& reason) { on_down(address, reason); });
}

void supervised_pollers::on_down(const caf::actor_addr& address, const caf::error& reason) {
  missing_receivers_ +=
      std::erase_if(receivers_, [&address](const auto& known) { return known.receivers.front().address() == address; });
  for (std::size_t index = 0; index < pollers_.size(); ++index) {
    if (!pollers_[index] || pollers_[index].actor().address() != address)
      continue;
    pollers_[index] = {};
    supervisor_.note_end(index, reason == caf::none ? expected<void>{} : fail(from_caf(self_->system(), reason)));
  }
}

} // namespace weir::detail
