// SPDX-License-Identifier: Apache-2.0
// The part of `dispatcher` that keeps one partition's backlog from holding up the others.
#include <weir/runtime/dispatch/dispatcher.hpp>

#include <algorithm>

namespace weir::detail {

/// Among priorities, a partition has its batches ready before there is credit, or a lower one would take that.
bool dispatcher::wants_batches() const {
  return levels_.size() > 1 || has_room();
}

/// Twice the window lets at-most-once delivery commit one while it sends the other.
std::size_t dispatcher::batches_wanted(const topic_partition& source) const {
  const auto found = slots_.find(source);
  if (found == slots_.end() || (levels_.size() == 1 && !has_credit(found->second)))
    return 0;
  const auto enough = rules_.is_merged ? 2 : 2 * rules_.max_in_flight;
  return enough - std::min(found->second.records.unsent(), enough);
}

bool dispatcher::is_awaited(const topic_partition& source, instant now) const {
  const auto found = slots_.find(source);
  return found != slots_.end() && is_awaited(found->second, now);
}

/// Whether Kafka has records for a partition that its receivers could take right now.
bool dispatcher::is_starving(const slot& target, instant now) const {
  return target.end > target.records.position() && is_awaited(target, now);
}

bool dispatcher::is_awaited(const slot& target, instant now) const {
  return target.state == phase::fetching && !target.records.has_unsent() && has_credit(target) &&
         std::ranges::all_of(routing_.targets(target.records.source()),
                             [&](receiver_id next) { return credit_.may_be_idle(next, now); });
}

/// Pausing may throw fetched records away. So a receiver that is only slow pauses nothing: the budget fills, and
/// fetching waits. Pauses begin at half the budget, where nothing held has to be dropped, and only for a starving
/// partition's sake.
void dispatcher::balance_budget(instant now) {
  if (!is_under_pressure() || slots_.empty() || now < next_balance_)
    return;
  next_balance_ = now + std::chrono::microseconds{slots_.size()}; // A pass costs time for each partition.
  for (auto& [source, target] : slots_) {
    if (target.state == phase::paused && !target.records.has_unsent() && has_credit(target))
      enter(target, phase::fetching);
    // A long pause must not keep budget from the others. A suspended partition is about to go on from its position.
    if (target.is_held && target.state != phase::suspended && target.state != phase::draining &&
        target.records.has_unsent() && bytes(target.level) >= rules_.budget / 2)
      change(source, [this](slot& held) {
        held.records.trim(0);
        enter(held, phase::fetching);
      });
  }
  // While one level is awaited, receivers are idle by choice, and no partition of another starves.
  for (std::size_t index = 0; index < levels_.size(); ++index)
    if (awaited_level_.value_or(index) == index)
      pause_over_share(index, now);
}

void dispatcher::pause_over_share(std::size_t index, instant now) {
  const auto& slots = levels_[index].slots;
  if (bytes(index) < rules_.budget / 2 ||
      std::ranges::none_of(slots, [&](const slot* next) { return is_starving(*next, now); }))
    return;
  const auto share = rules_.budget / slots.size();
  const bool must_trim = is_full(index);
  for (const auto* target : slots) {
    if (target->records.bytes() <= share || target->state == phase::suspended || target->state == phase::draining)
      continue;
    if (target->records.awaits_commit() && has_credit(*target))
      continue; // It is about to send. Trimming could undo each at-most-once reservation, for ever.
    change(target->records.source(), [&](slot& large) {
      if (must_trim)
        large.records.trim(share);
      if (large.state == phase::paused || large.records.is_exhausted())
        return;
      enter(large, phase::paused);
      ++pauses_;
    });
  }
}

} // namespace weir::detail
