// SPDX-License-Identifier: Apache-2.0
// The part of `poller_core` that applies commands.
#include <weir/runtime/consumer/poller_core.hpp>

namespace weir::detail {

assignment_snapshot poller_core::snapshot_assignment() {
  constexpr milliseconds max_deferral{5000}; // The control actor needs far less, but might be gone.
  // Under KIP-848, nothing tells a poller that another one's partitions come with its next heartbeat.
  constexpr std::chrono::seconds heartbeat{6};
  const bool may_be_reassigning = context_.options->group_protocol == group_protocol::consumer &&
                                  context_.options->pollers > 1 && last_release_ != instant{} &&
                                  context_.now < last_release_ + heartbeat;
  assignment_snapshot mine{{}, phase_ == phase::waiting || (is_settled() && !may_be_reassigning)};
  if (phase_ != phase::running)
    return mine;
  events_deferred_until_ = outside_->now() + max_deferral;
  for (const auto& source : assignment_.owned())
    if (assignment_.holds(source))
      mine.held.insert(source);
  return mine;
}

void poller_core::change(const desired_state_change& wanted,
                         const std::function<void(const assignment_snapshot&)>& then) {
  events_deferred_until_ = {};
  context_.now = outside_->now();
  if (phase_ > phase::running) {
    defer_change([then, skipped = assignment_snapshot{{}, true, policy_->skip_change()}] { then(skipped); });
    return;
  }
  dispatcher_.apply_desired(wanted.next.paused, wanted.next.limit);
  dispatcher_.reweigh(wanted.next.options->priorities);
  const auto before = std::exchange(context_.options, wanted.next.options);
  if (before != context_.options)
    watch_.reselect();
  policy_->apply_change(wanted, *before, then);
}

void poller_core::answer_changes() {
  if (phase_ == phase::running && policy_->awaits_starts())
    return;
  if (changes_.empty() || (phase_ == phase::running && !assignment_.is_selection_applied()) ||
      phase_ == phase::stopping)
    return;
  for (const auto& then : std::exchange(changes_, {}))
    then();
}

} // namespace weir::detail
