// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/dispatch/credit.hpp>

namespace weir::detail {

bool credit::has_room(receiver_id receiver, std::size_t in_flight, bool is_suspect) const {
  const auto found = mailboxes_.find(receiver);
  if (found != mailboxes_.end()) {
    const auto& box = found->second;
    if (box.alone)
      return false;
    if (box.reserved_until != never && now_ < box.reserved_until)
      return is_suspect && box.open.empty();
  }
  const auto waiting = found == mailboxes_.end() ? 0 : found->second.waiting.size();
  // Most of the mailbox is kept for partitions with nothing in flight, so a few blocked ones cannot fill it. With
  // priorities that would queue more before an urgent record, so the extra room opens only once the receiver seems
  // blocked.
  if (in_flight == 0 && (rules_->priorities.empty() || may_be_idle(receiver, now_)))
    return waiting < 4 * rules_->max_in_flight;
  return waiting < rules_->max_in_flight &&
         (in_flight < rules_->max_in_flight || (found != mailboxes_.end() && found->second.is_pool));
}

void credit::reserve(const std::set<receiver_id>& wanted, instant now) {
  for (const auto receiver : wanted)
    mailboxes_.try_emplace(receiver);
  for (auto& [receiver, box] : mailboxes_)
    box.reserved_until = wanted.contains(receiver) && !box.alone
                             ? std::min(box.reserved_until, deadline_after(now, rules_->ack_timeout))
                             : never;
}

bool credit::may_be_idle(receiver_id receiver, instant now) const {
  constexpr milliseconds long_silence{1000};
  const auto found = mailboxes_.find(receiver);
  return found == mailboxes_.end() || found->second.waiting.empty() || now - found->second.busy_since >= long_silence;
}

void credit::note_pool(receiver_id pool, bool wants_more) {
  auto& box = mailboxes_[pool];
  box.is_pool = true;
  if (wants_more)
    box.waiting.clear();
}

void credit::make_room(request_id held) {
  if (const auto found = in_flight_batches_.find(held); found != in_flight_batches_.end()) {
    auto& box = mailboxes_[found->second.receiver];
    box.is_pool = true;
    box.overtake(held);
  }
}

void credit::mailbox::overtake(request_id taken) {
  while (!waiting.empty() && waiting.front() <= taken)
    waiting.pop_front();
}

request_id credit::acquire(in_flight_batch next, std::shared_ptr<batch_progress> progress, bool is_suspect) {
  const request_id issued{++issued_};
  auto& box = mailboxes_[next.receiver];
  if (box.waiting.empty())
    box.busy_since = next.sent;
  if (is_suspect && box.open.empty())
    box.alone = issued;
  box.waiting.push_back(issued);
  box.open.add(issued, std::move(progress), next.sent);
  in_flight_batches_.emplace_hint(in_flight_batches_.end(), issued, std::move(next));
  return issued;
}

std::optional<released_batch> credit::release(request_id answered, instant now) {
  const auto found = in_flight_batches_.find(answered);
  return found == in_flight_batches_.end() ? std::nullopt : std::optional{close(found, now)};
}

std::optional<std::vector<reply_deadlines::late_batch>> credit::check(instant now) {
  constexpr milliseconds period{20}; // A check costs time for each batch in flight.
  now_ = now;
  if (now < next_check_)
    return std::nullopt;
  next_check_ = now + period;
  std::vector<reply_deadlines::late_batch> late;
  for (auto& [receiver, box] : mailboxes_) {
    if (box.alone && now >= deadline_after(in_flight_batches_.at(*box.alone).sent, rules_->ack_timeout))
      box.alone.reset();
    if (!box.is_pool)
      std::ranges::copy(box.open.check(now, rules_->ack_timeout), std::back_inserter(late));
  }
  return late;
}

std::vector<released_batch> credit::release_all(receiver_id receiver, instant now) {
  std::vector<released_batch> lost;
  for (auto next = in_flight_batches_.begin(); next != in_flight_batches_.end();)
    if (const auto entry = next++; entry->second.receiver == receiver)
      lost.push_back(close(entry, now));
  mailboxes_.erase(receiver);
  return lost;
}

released_batch credit::close(std::map<request_id, in_flight_batch>::iterator entry, instant now) {
  auto node = in_flight_batches_.extract(entry);
  auto& box = mailboxes_[node.mapped().receiver];
  box.overtake(node.key());
  box.busy_since = now;
  const bool was_alone = box.alone == node.key();
  if (was_alone)
    box.alone.reset();
  return {std::move(node.mapped()), box.open.remove(node.key(), now), was_alone};
}

} // namespace weir::detail
