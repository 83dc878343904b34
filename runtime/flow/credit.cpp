// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/flow/credit.hpp>

namespace weir::detail {

bool credit::has_room(receiver_id receiver, std::size_t in_flight) const {
  const auto found = mailboxes_.find(receiver);
  const auto waiting = found == mailboxes_.end() ? 0 : found->second.waiting.size();
  // Most of the mailbox is kept for partitions with nothing in flight, so a few blocked ones cannot fill it.
  // With priorities that would put more before an urgent record, so it waits until the receiver seems blocked.
  if (in_flight == 0 && (rules_->priorities.empty() || may_be_idle(receiver, now_)))
    return waiting < 4 * rules_->max_in_flight;
  return waiting < rules_->max_in_flight &&
         (in_flight < rules_->max_in_flight || (found != mailboxes_.end() && found->second.is_pool));
}

bool credit::may_be_idle(receiver_id receiver, instant now) const {
  constexpr milliseconds long_silence{1000};
  const auto found = mailboxes_.find(receiver);
  return found == mailboxes_.end() || found->second.waiting.empty() || now - found->second.busy_since >= long_silence;
}

void credit::widen(receiver_id pool, bool wants_more) {
  auto& box = mailboxes_[pool];
  box.is_pool = true;
  if (wants_more)
    box.waiting.clear();
}

void credit::make_room(ticket held) {
  if (const auto found = loans_.find(held); found != loans_.end()) {
    auto& box = mailboxes_[found->second.receiver];
    box.is_pool = true;
    box.overtake(held);
  }
}

void credit::mailbox::overtake(ticket taken) {
  while (!waiting.empty() && waiting.front() <= taken)
    waiting.pop_front();
}

ticket credit::lend(loan next) {
  const ticket issued{++issued_};
  auto& box = mailboxes_[next.receiver];
  if (box.waiting.empty())
    box.busy_since = next.sent;
  box.waiting.push_back(issued);
  loans_.emplace_hint(loans_.end(), issued, std::move(next));
  return issued;
}

std::optional<loan> credit::repay(ticket answered, instant now) {
  const auto found = loans_.find(answered);
  return found == loans_.end() ? std::nullopt : std::optional{close(found, now)};
}

std::vector<loan> credit::expire(instant now) {
  now_ = now;
  std::vector<loan> expired;
  for (auto next = loans_.begin(); next != loans_.end() && now - next->second.sent >= rules_->ack_timeout;)
    if (const auto late = next++; !mailboxes_[late->second.receiver].is_pool)
      expired.push_back(close(late, now));
  return expired;
}

std::vector<loan> credit::write_off(receiver_id receiver) {
  std::vector<loan> lost;
  std::erase_if(loans_, [&](const auto& entry) {
    if (entry.second.receiver == receiver)
      lost.push_back(entry.second);
    return entry.second.receiver == receiver;
  });
  mailboxes_.erase(receiver);
  return lost;
}

loan credit::close(std::map<ticket, loan>::iterator entry, instant now) {
  auto node = loans_.extract(entry);
  auto& box = mailboxes_[node.mapped().receiver];
  box.overtake(node.key());
  box.busy_since = now;
  return std::move(node.mapped());
}

} // namespace weir::detail
