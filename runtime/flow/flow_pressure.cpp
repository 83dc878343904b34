// SPDX-License-Identifier: Apache-2.0
// The part of `flow` that keeps one partition's backlog from holding up the others.
#include <weir/runtime/flow/flow.hpp>

#include <algorithm>

namespace weir::detail {

/// Whether Kafka has records for a partition that its receivers could take right now.
bool flow::is_starving(const slot& target, instant now) const {
  return target.state == phase::fetching && !target.records.has_unsent() && target.end > target.records.position() &&
         has_credit(target) && std::ranges::all_of(routing_.targets(target.records.source()), [&](receiver_id next) {
           return credit_.may_be_idle(next, now);
         });
}

/// Pausing throws prefetched records away. So a receiver that is only slow pauses nothing: the budget fills, and
/// fetching waits. Pauses begin at half the budget, where nothing held has to be dropped, and only for a starving
/// partition's sake.
void flow::relieve(instant now) {
  if (!is_pressed() || slots_.empty() || now < next_relief_)
    return;
  next_relief_ = now + std::chrono::microseconds{slots_.size()}; // A pass costs time for each partition.
  for (auto& [source, target] : slots_)
    if (target.state == phase::paused && !target.records.has_unsent() && has_credit(target))
      enter(target, phase::fetching);
  if (bytes_ < rules_.budget / 2 ||
      std::ranges::none_of(slots_, [&](const auto& entry) { return is_starving(entry.second, now); }))
    return;
  const auto share = rules_.budget / slots_.size();
  const bool must_trim = is_full();
  for (auto& [source, target] : slots_) {
    if (target.records.bytes() <= share || target.state == phase::suspended || target.state == phase::draining)
      continue;
    if (target.records.awaits_commit() && has_credit(target))
      continue; // It is about to move. Trimming could undo each reservation, for ever.
    change(source, [&](slot& hog) {
      if (must_trim)
        hog.records.trim(share);
      if (hog.state == phase::paused || hog.records.is_exhausted())
        return;
      enter(hog, phase::paused);
      ++pauses_;
    });
  }
}

} // namespace weir::detail
