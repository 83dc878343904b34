// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/control/supervised_pollers.hpp>

#include <weir/actors/poller/poller_actor.hpp>

#include <algorithm>

namespace weir::detail {

supervised_pollers::supervised_pollers(caf::event_based_actor* self, std::vector<poller_parts> parts,
                                       supervisor::hooks owner)
    : self_{self}, pollers_(parts.size()), supervisor_{std::move(parts), *this, std::move(owner)} {}

void supervised_pollers::take(const errand_message& message) {
  if (const auto* report = errand_as<poller_report>(message)) {
    supervisor_.note_report(*report);
  } else if (const auto* listening = errand_as<attach_listener>(message)) {
    listener_ = listening->listener;
    tell_all(message);
  } else if (const auto* attach = errand_as<attach_receivers>(message)) {
    for (const auto& handle : attach->receivers) {
      if (std::ranges::any_of(receivers_, [&handle](const auto& known) { return known.receivers.front() == handle; }))
        continue;
      receivers_.push_back(*attach);
      receivers_.back().receivers = {handle};
      missing_receivers_ -= std::min<std::size_t>(missing_receivers_, 1);
      watch(handle);
    }
    tell_all(message);
  }
}

void supervised_pollers::start(poller_parts parts) {
  auto& handle = pollers_.at(parts.index);
  handle = spawn_poller(self_->system(), std::move(parts), caf::actor_cast<caf::actor>(self_));
  watch(handle);
  if (listener_)
    seam::send_anonymously(handle, make_errand(attach_listener{listener_}));
  if (!receivers_.empty() || missing_receivers_ > 0)
    seam::send_anonymously(handle, make_errand(restore_receivers{receivers_, missing_receivers_}));
}

void supervised_pollers::stop(std::size_t index, milliseconds timeout) {
  seam::send_anonymously(pollers_[index], stop_request{timeout});
}

void supervised_pollers::retire(std::size_t index) {
  seam::send_anonymously(pollers_[index], make_errand(detail::retire{}));
}

template <class Reply, class Request>
void supervised_pollers::ask(std::size_t index, const Request& request, const reply_handler<Reply>& then) {
  const auto on_error = [this, then](const caf::error& reason) { then(fail(from_caf(self_->system(), reason))); };
  auto sent = seam::request(self_, pollers_[index], caf::infinite, request);
  if constexpr (std::is_void_v<Reply>)
    std::move(sent).then([then] { then({}); }, on_error);
  else if constexpr (std::is_same_v<Request, errand_message>)
    std::move(sent).then([then](const errand_message& message) { then(*errand_as<Reply>(message)); }, on_error);
  else
    std::move(sent).then([then](const Reply& reply) { then(reply); }, on_error);
}

void supervised_pollers::commit(std::size_t index, milliseconds timeout, const reply_handler<void>& then) {
  ask<void>(index, commit_request{timeout}, then);
}

void supervised_pollers::snapshot_assignment(std::size_t index, const reply_handler<assignment_snapshot>& then) {
  ask<assignment_snapshot>(index, make_errand(snapshot_request{}), then);
}

void supervised_pollers::change(std::size_t index, const desired_state_change& wanted,
                                const reply_handler<assignment_snapshot>& then) {
  ask<assignment_snapshot>(index, make_errand(wanted), then);
}

void supervised_pollers::ask_status(std::size_t index, const reply_handler<consumer_status>& then) {
  ask<consumer_status>(index, status_request{}, then);
}

void supervised_pollers::tell_listener(const assignment_event& event) {
  if (listener_)
    seam::send_anonymously(listener_, event);
}

void supervised_pollers::tell_all(const errand_message& message) {
  for (const auto& handle : pollers_)
    if (handle)
      seam::send_anonymously(handle, message);
}

void supervised_pollers::watch(const caf::actor& other) {
  seam::monitor(self_, other,
                [this](const caf::actor_addr& address, const caf::error& reason) { on_down(address, reason); });
}

void supervised_pollers::on_down(const caf::actor_addr& address, const caf::error& reason) {
  missing_receivers_ +=
      std::erase_if(receivers_, [&address](const auto& known) { return known.receivers.front().address() == address; });
  for (std::size_t index = 0; index < pollers_.size(); ++index) {
    if (!pollers_[index] || pollers_[index].address() != address)
      continue;
    pollers_[index] = nullptr;
    supervisor_.note_end(index, reason == caf::none ? expected<void>{} : fail(from_caf(self_->system(), reason)));
  }
}

} // namespace weir::detail
