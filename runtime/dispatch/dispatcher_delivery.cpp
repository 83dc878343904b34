// SPDX-License-Identifier: Apache-2.0

// The part of `dispatcher` that decides which batch goes next.
#include <weir/runtime/dispatch/dispatcher.hpp>

#include <algorithm>

namespace weir::detail {

bool dispatcher::has_credit(const slot& target) const {
  const auto receivers = routing_.targets(target.records.source());
  const auto in_flight = target.records.in_flight();
  if (receivers.empty() || is_blocked(target))
    return false;
  if (rules_.is_merged) // Small batches would make each look at the partition slow.
    return in_flight == 0 || (in_flight < 64 && target.records.sent_bytes() < merged_share());
  // A partition that moves to another receiver waits for the old one, to keep its order.
  if (!rules_.broadcast && in_flight > 0 && target.last_receiver != receivers.front())
    return false;
  return std::ranges::all_of(receivers, [&](receiver_id receiver) {
    return !has_enough(receiver, target.records.source().topic) &&
           credit_.has_room(receiver, in_flight, target.records.is_next_suspect());
  });
}

bool dispatcher::has_room() const {
  return std::ranges::any_of(routing_.receivers(),
                             [this](receiver_id next) { return credit_.has_room(next, 0, true); });
}

instant dispatcher::dispatch(instant now) {
  auto next_due = never;
  awaited_level_.reset();
  while (has_room()) {
    if (now < limited_until_)
      return limited_until_;
    auto* chosen = choose(now, next_due);
    if (!chosen)
      break;
    send(*chosen, now);
  }
  return next_due;
}

dispatcher::slot* dispatcher::choose(instant now, instant& next_due) {
  const auto ranking = scheduler_.ranking();
  for (const auto index : ranking) {
    if (auto* ready = next_ready(index, now, next_due))
      return ready;
    if (const auto until = index == ranking.back() ? now : await_fetch(index, now); until > now) {
      next_due = std::min(next_due, until);
      awaited_level_ = index;
      break;
    }
  }
  return nullptr;
}

/// Serves the partitions of one level round-robin.
dispatcher::slot* dispatcher::next_ready(std::size_t index, instant now, instant& next_due) {
  auto& waiting = levels_[index].waiting;
  for (auto left = waiting.size(); left > 0; --left) {
    auto& target = *waiting.front();
    waiting.pop_front();
    target.is_listed = target.records.has_unsent();
    if (!target.is_listed)
      continue;
    waiting.push_back(&target);
    if (!rules_.look_aheads.empty())
      change(target.records.source(),
             [&](slot& next) { effects_->settled(next.records.source(), next.records.look_ahead(now)); });
    const auto due = target.records.ready_at(must_flush(target));
    if (due <= now && !target.records.awaits_commit() && has_credit(target))
      return &target;
    next_due = std::min(next_due, due > now ? due : never);
  }
  return nullptr;
}

/// A level keeps its rank while records that Kafka has for it are on their way. Otherwise shares would follow the speed
/// of fetching. Returns until when the other levels wait; a partition whose broker is slow holds them up only once.
instant dispatcher::await_fetch(std::size_t index, instant now) {
  constexpr milliseconds patience{1000};
  if (is_full(index))
    return now;
  for (auto* next : levels_[index].slots) {
    // The last offset may be a transaction's control record.
    const bool is_behind = !next->is_at_end && (next->end == no_offset || next->end - next->records.position() > 1);
    if (!is_behind || next->state != phase::fetching || next->records.has_unsent() || !has_credit(*next))
      continue;
    next->awaited_until = std::min(next->awaited_until, now + patience);
    if (next->awaited_until > now)
      return next->awaited_until;
  }
  return now;
}

void dispatcher::send(slot& target, instant now) {
  const auto receivers = routing_.targets(target.records.source());
  if (target.records.is_pooled() && !rules_.broadcast && target.last_receiver != receivers.front()) {
    change(target.records.source(), [](slot& moved) { moved.records.start_anew(); });
    return;
  }
  const bool is_suspect = target.records.is_next_suspect();
  packed_batch batch;
  change(target.records.source(), [&](slot& sender) { // Cutting a batch changes its bytes.
    if (limit_)
      sender.records.cut(limit_->slice());
    if (rules_.is_merged)
      sender.records.cut_to_bytes(merged_share());
    batch = sender.records.send(receivers.size());
  });
  if (limit_)
    limited_until_ = limit_->charge(batch.records->size(), now);
  scheduler_.charge(target.level, batch.records->size());
  target.last_receiver = receivers.front();
  for (const auto receiver : receivers) {
    batch.progress = std::make_shared<batch_progress>();
    const auto sent =
        credit_.acquire({receiver, batch.source, batch.epoch, batch.sequence, now}, batch.progress, is_suspect);
    if (rules_.is_merged)
      credit_.make_room(sent);
    effects_->deliver(receiver, sent, batch);
  }
}

} // namespace weir::detail
