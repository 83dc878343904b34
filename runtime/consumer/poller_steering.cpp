// SPDX-License-Identifier: Apache-2.0
// The part of `poller_core` that commands steer.
#include <weir/runtime/consumer/poller_core.hpp>

namespace weir::detail {

claim poller_core::stake_claim() {
  constexpr milliseconds longest_claim{5000}; // The control actor needs far less, but might be gone.
  // Under KIP-848, nothing tells a poller that another one's partitions come with its next heartbeat.
  constexpr std::chrono::seconds heartbeat{6};
  const bool may_be_passing = context_.options->group_protocol == group_protocol::consumer &&
                              context_.options->pollers > 1 && last_release_ != instant{} &&
                              context_.now < last_release_ + heartbeat;
  claim mine{{}, phase_ == phase::waiting || (is_settled() && !may_be_passing)};
  if (phase_ != phase::running)
    return mine;
  claimed_until_ = std::chrono::steady_clock::now() + longest_claim;
  for (const auto& source : assignment_.owned())
    if (assignment_.holds(source))
      mine.held.insert(source);
  return mine;
}

void poller_core::change(const course_change& wanted, const std::function<void(const claim&)>& then) {
  claimed_until_ = {};
  context_.now = std::chrono::steady_clock::now();
  claim moved;
  if (phase_ <= phase::running) {
    flow_.steer(wanted.next.paused, wanted.next.limit);
    if (std::exchange(context_.options, wanted.next.options) != context_.options)
      watch_.reselect();
    for (const auto& [source, target] : wanted.jumps)
      if (assignment_.move(source, target))
        moved.held.insert(source);
  }
  // A commit that fails is logged and tried again. The partitions have moved all the same.
  if (moved.held.empty())
    changes_.push_back(then);
  else
    commit(context_.options->broker_timeout, [then, moved](const expected<void>&) { then(moved); });
}

void poller_core::answer_changes() {
  if (changes_.empty() || (phase_ == phase::running && !assignment_.is_shed()) || phase_ == phase::stopping)
    return;
  for (const auto& then : std::exchange(changes_, {}))
    then({});
}

} // namespace weir::detail
