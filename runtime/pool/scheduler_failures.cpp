// SPDX-License-Identifier: Apache-2.0
// The part of `scheduler` that deals with records that fail, workers that are lost, and batches that are wanted back.
#include <weir/config/values.hpp>
#include <weir/runtime/pool/scheduler.hpp>

#include <spdlog/fmt/fmt.h>

#include <ranges>

namespace weir::detail {

bool scheduler::handle_failure(key_queue& target, record_failure cause, instant now) {
  constexpr unsigned max_doublings = 7;
  auto& first = target.sub_batches.front();
  auto& source = *first.parent->batch.ack_state;
  const auto& rules = source.rules();
  cause.at = first.records->first();
  if (cause.cause == failure_cause::failed && rules.max_attempts > 0) {
    cause.attempts = ++first.attempts;
    if (cause.attempts >= rules.max_attempts)
      cause.cause = failure_cause::rejected;
  }
  if (source.is_stale() || cause.cause == failure_cause::unread)
    return false;
  if (cause.cause == failure_cause::deferred || (cause.cause == failure_cause::failed && !rules.drops_failed)) {
    target.problem = fmt::format("the record in {} at offset {} is tried again: {}",
                                 to_string(first.parent->batch.source), cause.at.value, cause.reason);
    if (target.failures == 0)
      effects_->log(severity::warning, target.problem);
    target.state = phase::backing_off;
    const auto backoff = std::min<milliseconds>(options_.retry_backoff, std::chrono::days{1});
    backing_off_.emplace(now + backoff * (1 << std::min(target.failures++, max_doublings)), &target);
    return true;
  }
  const auto count = first.count_before(cause.at + 1);
  source.note(std::move(cause)); // The policy drops the record, dead-letters it, or stops there.
  std::tie(target.failures, target.problem) = std::pair{0U, ""};
  if (count == first.indexes.size())
    close_front(target);
  else
    first = first.part(count, first.indexes.size());
  return false;
}

void scheduler::lose_node(node_id node, bool has_left, instant now) {
  if (!has_left)
    workers_.require_probes();
  requeue_work(node, [has_left](const in_flight_request&) { return !has_left; }, now);
}

void scheduler::requeue_work(node_id node, const std::function<bool(const in_flight_request&)>& is_suspected,
                             instant now) {
  workers_.remove(node);
  std::erase_if(requests_of_, [node](const auto& entry) { return entry.first.node == node; });
  for (auto next = in_flight_requests_.begin(); next != in_flight_requests_.end();) {
    if (next->second.worker.node != node) {
      ++next;
      continue;
    }
    const auto lost = in_flight_requests_.extract(next++).mapped();
    if (!lost.from)
      continue;
    if (is_suspected(lost))
      mark_suspects(*lost.from, lost.sub_batches);
    if (const auto losses = lost.from->sub_batches.front().losses; losses >= options_.max_losses)
      handle_failure(
          *lost.from,
          {{}, failure_cause::rejected, fmt::format("{} workers were lost while they had it", losses), losses}, now);
    enqueue(*lost.from);
  }
}

/// Makes each record of the first sub-batches a suspect of its own.
void scheduler::mark_suspects(key_queue& target, std::size_t sub_batches) {
  std::vector<sub_batch> suspects;
  for (; sub_batches > 0; --sub_batches, target.sub_batches.pop_front()) {
    auto& next = target.sub_batches.front();
    ++next.losses;
    next.parent->open += next.indexes.size() - 1;
    std::ranges::move(next.split_by_record(), std::back_inserter(suspects));
  }
  target.sub_batches.insert(target.sub_batches.begin(), suspects.begin(), suspects.end());
}

void scheduler::evict_late(instant now) {
  const auto is_late = [now](const in_flight_request& next) { return now > next.due; };
  for (auto found = in_flight_requests_.begin(); found != in_flight_requests_.end();) {
    if (!is_late(found->second)) {
      ++found;
      continue;
    }
    const auto late = found->second;
    const auto* first = late.from ? &late.from->sub_batches.front() : nullptr;
    effects_->evict(late.worker.node,
                    fmt::format("it has not answered{} within work_timeout, which is {}",
                                first ? fmt::format(" for {} from offset {}", to_string(first->parent->batch.source),
                                                    first->records->first().value)
                                      : "",
                                format_duration(options_.work_timeout)));
    workers_.require_probes();
    requeue_work(late.worker.node, is_late, now); // Only the late requests become suspects.
    found = in_flight_requests_.begin();
  }
}

/// Returns the batches that a poller has recalled. Those that no worker has begun go back at once. The others get two
/// seconds to finish, because all records after the first unfinished one would be handled again.
void scheduler::sweep(instant now) {
  constexpr milliseconds time_to_finish{2000};
  retries_.clear();
  for (const auto& [due, target] : backing_off_)
    retries_.try_emplace(target->sub_batches.front().parent->batch.source, target->problem);
  std::set<const job*> unwanted;
  std::set<const job*> recalled;
  for (auto& [source, held] : partitions_) {
    const bool is_recalled = held.jobs.rbegin()->second.batch.ack_state->is_recalled();
    held.recalled_since = is_recalled ? std::optional{held.recalled_since.value_or(now)} : std::nullopt;
    const bool is_overdue =
        is_recalled && (!has_workers() || now - held.recalled_since.value_or(now) >= time_to_finish);
    bool is_begun = false;
    for (const auto& [id, next] : held.jobs | std::views::reverse) {
      const auto& state = *next.batch.ack_state;
      is_begun = is_begun || next.has_started;
      if (state.is_stale() || next.batch.records->last() >= state.limit() || is_overdue || (is_recalled && !is_begun))
        unwanted.insert(&next);
      if (is_recalled)
        recalled.insert(&next);
    }
  }
  if (!unwanted.empty() || !recalled.empty())
    return_batches(unwanted, recalled);
}

void scheduler::return_batches(const std::set<const job*>& unwanted, const std::set<const job*>& recalled) {
  const auto defer = [](const sub_batch& next) {
    next.parent->batch.ack_state->note({next.records->first(), failure_cause::deferred, {}});
  };
  std::map<const key_queue*, std::size_t> in_flight;
  for (const auto& [id, sent] : in_flight_requests_)
    in_flight[sent.from] = sent.sub_batches;
  for (const auto& [name, target] : key_queues_) {
    if (target.state == phase::backing_off && recalled.contains(target.sub_batches.front().parent))
      defer(target.sub_batches.front());
    for (const auto& next : target.sub_batches | std::views::drop(in_flight[&target]))
      if (unwanted.contains(next.parent) && recalled.contains(next.parent))
        defer(next);
  }
  // `enqueue` drops the sub-batches that are no longer wanted.
  std::vector<key_queue*> waiting;
  std::erase_if(backing_off_, [&](const auto& entry) {
    const auto& first = entry.second->sub_batches.front();
    const auto& state = *first.parent->batch.ack_state;
    const bool is_over = state.is_stale() || first.records->first() >= state.limit();
    if (is_over)
      waiting.push_back(entry.second);
    return is_over;
  });
  for (auto* waiting_queue : {&ready_, &suspects_, &final_suspects_})
    for (const auto& [rank, target] : std::exchange(*waiting_queue, {}))
      waiting.push_back(target);
  for (auto* target : waiting)
    enqueue(*target);
}

} // namespace weir::detail
