// SPDX-License-Identifier: Apache-2.0
// The part of `poller_core` that commands steer.
#include <weir/runtime/consumer/poller_core.hpp>

namespace weir::detail {

claim poller_core::stake_claim() {
  constexpr milliseconds longest_claim{5000}; // The control actor needs far less, but might be gone.
  claim mine{{}, phase_ == phase::waiting || is_settled()};
  if (phase_ != phase::running)
    return mine;
  claimed_until_ = std::chrono::steady_clock::now() + longest_claim;
  for (const auto& source : assignment_.owned())
    if (assignment_.holds(source))
      mine.held.insert(source);
  return mine;
}

void poller_core::change(const course_change& wanted, completion then) {
  claimed_until_ = {};
  context_.now = std::chrono::steady_clock::now();
  bool has_moved = false;
  if (phase_ <= phase::running) {
    flow_.steer(wanted.next.paused, wanted.next.limit);
    if (std::exchange(context_.options, wanted.next.options) != context_.options)
      watch_.reselect();
    for (const auto& [source, target] : wanted.jumps)
      has_moved = assignment_.move(source, target) || has_moved;
  } else if (!wanted.jumps.empty()) {
    then(fail(errc::stopped, "a poller ended during the command, so its partitions did not move"));
    return;
  }
  // A commit that fails is logged and tried again. The partitions have moved all the same.
  if (has_moved)
    commit(context_.options->broker_timeout, [then = std::move(then)](const expected<void>&) { then({}); });
  else
    changes_.push_back(std::move(then));
}

void poller_core::answer_changes() {
  if (changes_.empty() || (phase_ == phase::running && !assignment_.is_shed()) || phase_ == phase::stopping)
    return;
  for (const auto& then : std::exchange(changes_, {}))
    then({});
}

} // namespace weir::detail
