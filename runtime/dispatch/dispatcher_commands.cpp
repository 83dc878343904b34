// SPDX-License-Identifier: Apache-2.0
// The part of `dispatcher` that applies commands.
#include <weir/runtime/dispatch/dispatcher.hpp>

namespace weir::detail {

void dispatcher::apply_desired(pause_rules paused, std::shared_ptr<rate_limit> limit) {
  if (std::exchange(limit_, std::move(limit)) != limit_)
    limited_until_ = {};
  pause_rules_ = std::move(paused);
  for (auto& [source, each] : slots_) {
    if (const bool is_held = pause_rules_.is_paused(source); is_held != each.is_held)
      change(source, [&](slot& target) { hold(target, is_held); });
    give_orders(each);
  }
}

bool dispatcher::skip(const topic_partition& source, offset at) {
  bool is_skipped = false;
  change(source, [&](slot& target) { is_skipped = target.records.skip(at); });
  return is_skipped;
}

void dispatcher::hold(slot& target, bool is_held) {
  target.is_held = is_held;
  // A suspended partition is about to go on from its position, so that must not move back.
  if (target.state == phase::suspended || target.state == phase::draining)
    return;
  enter(target, phase::fetching);
}

bool dispatcher::replay(const topic_partition& source, offset from, offset until) {
  const auto* records = find(source);
  if (!records)
    return false;
  if (rules_.at_most_once && records->in_flight() > 0) { // A new epoch would void batches that cannot be sent again.
    slots_.at(source).next_replay = {from, until};
    return false;
  }
  const auto earlier = replays_.find(source);
  auto next = earlier != replays_.end()
                  ? earlier->second
                  : resume_point{records->done(), records->stop_at(), done_beyond(source, records->done())};
  // The records from the commit on come anyway, once they have left the done set.
  const bool is_in_set = from < until && next.done.ranges.intersects(from, until);
  next.done.ranges.erase(from, until);
  next.done.clip(next.start, next.done.ranges.limit());
  until = std::min(until, next.start);
  if (from >= until) {
    if (is_in_set)
      open(source, next.start, next.stop_at, next.done);
    return is_in_set;
  }
  open(source, from, until);
  note_commit(source, until);
  replays_.emplace(source, next);
  return true;
}

void dispatcher::end_replays() {
  for (auto next = replays_.begin(); next != replays_.end();) {
    const auto [source, after] = *next++;
    if (const auto& target = slots_.at(source); target.records.is_finished() && target.state != phase::draining)
      open(source, after.start, after.stop_at, after.done);
  }
}

} // namespace weir::detail
