// SPDX-License-Identifier: Apache-2.0
// The part of `dispatcher` that handles replies, and finds the batch that caused a failure.
#include <weir/runtime/dispatch/dispatcher.hpp>

#include <algorithm>

namespace weir::detail {

void dispatcher::answer(request_id sent, const std::optional<std::string>& failure, instant now, failure_cause cause) {
  const auto ended = credit_.release(sent, now);
  if (!ended)
    return;
  if (failure)
    fail_batch(*ended, *failure, cause, now);
  else
    settle(ended->source,
           [&](partition_queue& records) { return records.acknowledge(ended->epoch, ended->sequence, now); });
}

void dispatcher::confirm_dead_letters(const dead_letter_batch& letters, instant now) {
  settle(letters.batch.source, [&](partition_queue& records) { return records.confirm_dead_letters(letters, now); });
}

void dispatcher::remove_receiver(receiver_id receiver, const std::string& reason, instant now) {
  routing_.remove(receiver);
  pools_.erase(receiver);
  for (const auto& lost : credit_.release_all(receiver, now))
    fail_batch(lost, reason, failure_cause::lost, now);
}

void dispatcher::fail_batch(const released_batch& ended, const std::string& reason, failure_cause cause, instant now) {
  const auto& progress = *ended.progress;
  // Even at-most-once delivery can send a batch again if no receiver has seen it, and none still can.
  const bool is_unseen =
      !rules_.broadcast && !progress.is_begun() &&
      (cause == failure_cause::wrong_type || (cause == failure_cause::lost && progress.is_unfinished()));
  const auto narrowed =
      narrow_cause(cause == failure_cause::lost && ended.was_alone ? failure_cause::failed : cause, progress);
  settle(ended.source, [&](partition_queue& records) {
    return rules_.at_most_once && is_unseen ? records.take_back(ended.epoch, ended.sequence, reason, now, narrowed)
                                            : records.fail(ended.epoch, ended.sequence, reason, now, narrowed);
  });
}

void dispatcher::follow_deadlines(instant now) {
  const auto late = credit_.check(now);
  if (!late)
    return;
  const auto known = std::exchange(overdue_, {});
  for (const auto& [sent, expiry] : *late) {
    const auto open = in_flight_batches().at(sent);
    const bool is_open = slots_.contains(open.source);
    // A partition that has moved to another receiver waits for the old one only so long.
    const bool has_moved = is_open && !rules_.broadcast && routing_.targets(open.source).front() != open.receiver;
    if (expiry || has_moved)
      answer(sent, "the receiver did not reply within ack_timeout", now, expiry.value_or(failure_cause::unread));
    else if (is_open && overdue_.insert(open.source).second && !known.contains(open.source))
      effects_->settled(open.source, {.is_overdue = true});
  }
}

void dispatcher::reserve_for_suspects(instant now) {
  if (suspects_.empty())
    return;
  std::erase_if(suspects_, [this](const auto& source) { return !find(source) || !find(source)->has_suspects(); });
  std::set<receiver_id> wanted;
  for (const auto& source : suspects_)
    if (const auto& target = slots_.at(source);
        target.records.is_next_suspect() && target.records.ready_at(true) <= now && !is_blocked(target))
      std::ranges::copy(routing_.targets(source), std::inserter(wanted, wanted.end()));
  credit_.reserve(wanted, now);
}

} // namespace weir::detail
