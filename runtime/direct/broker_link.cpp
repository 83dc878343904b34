// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/broker_link.hpp>

namespace weir::detail::direct {

instant broker_link::connect(const host_port& address) {
  if (phase_ != phase::closed)
    return never;
  if (context_->now < retry_at_)
    return retry_at_;
  id_ = connection_id{++context_->connections_made};
  phase_ = phase::connecting;
  awaited_since_ = context_->now;
  context_->links->connect(id_, address);
  return never;
}

void broker_link::send(request next, milliseconds wait) {
  phase_ = phase::asking;
  awaited_since_ = context_->now + wait;
  context_->links->send(id_, std::move(next), wait);
}

void broker_link::close() {
  if (std::exchange(phase_, phase::closed) != phase::closed)
    context_->links->close(id_);
  awaited_since_ = never;
  has_worked_ = false;
}

void broker_link::fail(const error& reason) {
  // Brokers and proxies close connections as a matter of course. If more is wrong, the next connection shows that.
  const bool is_routine = has_worked_ && reason.code == errc::unreachable;
  close();
  const auto& options = context_->options;
  backoff_ = std::clamp(2 * backoff_, options.reconnect_backoff, options.max_reconnect_backoff);
  const std::chrono::microseconds longest = is_routine ? milliseconds{} : backoff_;
  retry_at_ = context_->now + longest * std::uniform_int_distribution{75, 100}(context_->jitter) / 100;
  if (is_routine)
    return;
  context_->note_problem(reason);
  if (std::exchange(logged_, reason.message) != reason.message)
    context_->warnings.push_back(reason.message);
}

void broker_link::note_ready(const api_versions& offered) {
  phase_ = phase::idle;
  awaited_since_ = never;
  versions_ = offered;
}

void broker_link::note_response() {
  phase_ = phase::idle;
  awaited_since_ = never;
  has_worked_ = true;
  backoff_ = {};
  logged_.clear();
}

} // namespace weir::detail::direct
