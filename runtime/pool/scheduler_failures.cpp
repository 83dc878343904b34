// SPDX-License-Identifier: Apache-2.0
// The part of `scheduler` that deals with records that fail, workers that are lost, and batches that are wanted back.
#include <weir/config/values.hpp>
#include <weir/runtime/pool/scheduler.hpp>

#include <spdlog/fmt/fmt.h>

#include <ranges>

namespace weir::detail {

bool scheduler::follow_halt(strand& target, halt cause, instant now) {
  constexpr unsigned most_doublings = 7;
  auto& first = target.pieces.front();
  auto& source = *first.whole->batch.receipt;
  const auto& rules = source.rules();
  cause.at = first.records->first();
  if (cause.cause == halt_cause::failed && rules.max_attempts > 0) {
    cause.attempts = ++first.attempts;
    if (cause.attempts >= rules.max_attempts)
      cause.cause = halt_cause::rejected;
  }
  if (source.is_stale() || cause.cause == halt_cause::unread)
    return false;
  if (cause.cause == halt_cause::deferred || (cause.cause == halt_cause::failed && !rules.drops_failed)) {
    target.problem = fmt::format("the record in {} at offset {} is tried again: {}",
                                 to_string(first.whole->batch.source), cause.at.value, cause.reason);
    if (target.failures == 0)
      effects_->log(severity::warning, target.problem);
    target.state = phase::resting;
    const auto backoff = std::min<milliseconds>(options_.retry_backoff, std::chrono::days{1});
    resting_.emplace(now + backoff * (1 << std::min(target.failures++, most_doublings)), &target);
    return true;
  }
  const auto count = first.count_before(cause.at + 1);
  source.note(std::move(cause)); // Its policy drops the record, buries it, or stops there.
  std::tie(target.failures, target.problem) = std::pair{0U, ""};
  if (count == first.places.size())
    close_front(target);
  else
    first = first.part(count, first.places.size());
  return false;
}

void scheduler::lose_node(node_id node, bool has_said_goodbye, instant now) {
  if (!has_said_goodbye)
    workers_.doubt_all();
  take_back(node, [has_said_goodbye](const shipment&) { return !has_said_goodbye; }, now);
}

void scheduler::take_back(node_id node, const std::function<bool(const shipment&)>& is_blamed, instant now) {
  workers_.remove(node);
  std::erase_if(parcels_of_, [node](const auto& entry) { return entry.first.node == node; });
  for (auto next = shipments_.begin(); next != shipments_.end();) {
    if (next->second.worker.node != node) {
      ++next;
      continue;
    }
    const auto lost = shipments_.extract(next++).mapped();
    if (!lost.from)
      continue;
    if (is_blamed(lost))
      blame(*lost.from, lost.pieces);
    if (const auto losses = lost.from->pieces.front().losses; losses >= options_.max_losses)
      follow_halt(*lost.from,
                  {{}, halt_cause::rejected, fmt::format("{} workers were lost while they had it", losses), losses},
                  now);
    line_up(*lost.from);
  }
}

/// Makes each record of the first pieces a suspect of its own.
void scheduler::blame(strand& target, std::size_t pieces) {
  std::vector<piece> suspects;
  for (; pieces > 0; --pieces, target.pieces.pop_front()) {
    auto& next = target.pieces.front();
    ++next.losses;
    next.whole->open += next.places.size() - 1;
    std::ranges::move(next.singles(), std::back_inserter(suspects));
  }
  target.pieces.insert(target.pieces.begin(), suspects.begin(), suspects.end());
}

void scheduler::expel_late(instant now) {
  const auto is_late = [now](const shipment& next) { return now > next.due; };
  for (auto found = shipments_.begin(); found != shipments_.end();) {
    if (!is_late(found->second)) {
      ++found;
      continue;
    }
    const auto late = found->second;
    const auto* first = late.from ? &late.from->pieces.front() : nullptr;
    effects_->expel(late.worker.node,
                    fmt::format("it has not answered{} within work_timeout, which is {}",
                                first ? fmt::format(" for {} from offset {}", to_string(first->whole->batch.source),
                                                    first->records->first().value)
                                      : "",
                                format_duration(options_.work_timeout)));
    workers_.doubt_all();
    take_back(late.worker.node, is_late, now); // What else the node had was in time, or had not been begun.
    found = shipments_.begin();
  }
}

/// A poller that wants its batches back gets those at once that no worker has begun. The others have a moment to
/// finish, since what is done after the first record that is not will be handled again.
void scheduler::sweep(instant now) {
  constexpr milliseconds time_to_finish{2000};
  retries_.clear();
  for (const auto& [due, target] : resting_)
    retries_.try_emplace(target->pieces.front().whole->batch.source, target->problem);
  std::set<const job*> unwanted;
  std::set<const job*> recalled;
  for (auto& [source, held] : intakes_) {
    const bool is_recalled = held.jobs.rbegin()->second.batch.receipt->is_recalled();
    held.recalled_since = is_recalled ? std::optional{held.recalled_since.value_or(now)} : std::nullopt;
    const bool is_overdue =
        is_recalled && (!has_workers() || now - held.recalled_since.value_or(now) >= time_to_finish);
    bool is_begun = false;
    for (const auto& [id, next] : held.jobs | std::views::reverse) {
      const auto& state = *next.batch.receipt;
      is_begun = is_begun || next.has_started;
      if (state.is_stale() || next.batch.records->last() >= state.limit() || is_overdue || (is_recalled && !is_begun))
        unwanted.insert(&next);
      if (is_recalled)
        recalled.insert(&next);
    }
  }
  if (!unwanted.empty() || !recalled.empty())
    give_back(unwanted, recalled);
}

void scheduler::give_back(const std::set<const job*>& unwanted, const std::set<const job*>& recalled) {
  const auto hand_back = [](const piece& next) {
    next.whole->batch.receipt->note({next.records->first(), halt_cause::deferred, {}});
  };
  std::map<const strand*, std::size_t> at_work;
  for (const auto& [id, sent] : shipments_)
    at_work[sent.from] = sent.pieces;
  for (const auto& [name, target] : strands_) {
    if (target.state == phase::resting && recalled.contains(target.pieces.front().whole))
      hand_back(target.pieces.front());
    for (const auto& next : target.pieces | std::views::drop(at_work[&target]))
      if (unwanted.contains(next.whole) && recalled.contains(next.whole))
        hand_back(next);
  }
  // Lining up drops what is hidden now.
  std::vector<strand*> waiting;
  std::erase_if(resting_, [&](const auto& entry) {
    const auto& first = entry.second->pieces.front();
    const auto& state = *first.whole->batch.receipt;
    const bool is_over = state.is_stale() || first.records->first() >= state.limit();
    if (is_over)
      waiting.push_back(entry.second);
    return is_over;
  });
  for (auto* line : {&ready_, &suspects_, &last_chances_})
    for (const auto& [rank, target] : std::exchange(*line, {}))
      waiting.push_back(target);
  for (auto* target : waiting)
    line_up(*target);
}

} // namespace weir::detail
