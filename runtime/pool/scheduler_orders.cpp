// SPDX-License-Identifier: Apache-2.0
// The part of `scheduler` that follows the pollers' orders: to pause, to drain, to skip and to give records back.
#include <weir/runtime/pool/scheduler.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

bool is_void(const sub_batch& next) {
  const auto& state = *next.parent->partition->state;
  return state.is_stale() || next.first() >= state.limit();
}

bool is_skipped(const sub_batch& next) {
  return next.history.failing_since != never && next.parent->partition->acks->is_skipped(next.first());
}

} // namespace

void scheduler::close() {
  is_closed_ = has_new_orders_ = true;
  next_sweep_ = {};
}

void scheduler::follow_orders(pool_partition& partition) {
  const auto version = partition.acks->version();
  if (partition.version == version)
    return;
  has_new_orders_ = std::exchange(partition.version, version) > 0 || has_new_orders_;
  partition.orders = partition.acks->orders();
  partition.level = ready_.follow(partition.source, partition.orders);
  for (auto& withdrawn : partition.acks->take_withdrawals()) {
    if (const auto found = key_queues_.find(to_string(partition.source) + withdrawn.key); found != key_queues_.end()) {
      auto& all = found->second.sub_batches;
      for (auto next = all.begin(); next != all.end();) {
        const auto own = next++;
        if (const auto sequence = own->parent->batch.sequence;
            own->parent->partition == &partition && sequence >= withdrawn.from && sequence < withdrawn.until)
          close(all, own);
      }
    }
    partition.withdrawals.push_back(std::move(withdrawn));
  }
}

/// In a drain, records that count only in order would be repeated if one before them were handed back.
bool scheduler::is_filling(const job& own, instant at) const {
  const auto& orders = own.partition->orders;
  return !is_closed_ && at < orders.fill_until && !(reports_records(own) && orders.has_done_set);
}

bool scheduler::may_begin(const sub_batch& next, instant at) const {
  const auto& partition = *next.parent->partition;
  if (is_void(next) || is_closed_)
    return false;
  if (partition.orders.phase != delivery_phase::draining)
    return true;
  if (partition.orders.is_broadcast) // The other receivers may have finished all that the pool holds.
    return is_filling(*next.parent, at);
  // Derived records that share an offset are done together.
  return is_filling(*next.parent, at) &&
         (next.first() < partition.last_begun || (next.first() == partition.last_begun && !next.history.failed_on));
}

bool scheduler::drop_unwanted(key_queue& target, instant now) {
  bool has_dropped = false;
  for (; !target.sub_batches.empty(); has_dropped = true) {
    auto& first = target.front();
    if (!is_void(first) && is_skipped(first)) {
      leave_out(*first.parent, {first.first(), failure_cause::rejected,
                                "skipped by a command; " + target.partition().retries.find(first.first())->second,
                                std::max<std::int64_t>(first.history.tries, 1)});
      advance(target, 1);
    } else if (!may_begin(first, now)) {
      target.partition().state->note({first.first(), failure_cause::deferred, {}});
      advance(target, first.size());
    } else {
      break;
    }
  }
  return has_dropped;
}

void scheduler::sweep(instant now) {
  bool has_unwanted = false;
  std::erase_if(partitions_, [](const auto& entry) { return entry.second.jobs.empty() && entry.first->is_stale(); });
  for (auto& [state, partition] : partitions_) {
    follow_orders(partition);
    has_unwanted = has_unwanted || state->is_stale() || state->failed_record() ||
                   partition.orders.phase == delivery_phase::draining;
  }
  if (std::exchange(has_new_orders_, false) || has_unwanted)
    requeue_waiting(now);
  recall_requests(now);
}

/// Looks anew at each queue that no worker has.
void scheduler::requeue_waiting(instant now) {
  auto waiting = ready_.take_all();
  for (auto* list : {&suspects_, &final_suspects_})
    for (const auto& [rank, target] : std::exchange(*list, {}))
      waiting.push_back(target);
  std::ranges::copy(std::exchange(paused_, {}), std::back_inserter(waiting));
  for (auto* target : waiting)
    enqueue(*target, now);
  for (auto next = backing_off_.begin(); next != backing_off_.end();) {
    const auto [due, target] = *next;
    const bool is_late = !may_begin(target->front(), due);
    if (!is_late && !is_skipped(target->front())) {
      ++next;
      continue;
    }
    next = backing_off_.erase(next);
    wake(*target, is_late ? due : now);
  }
}

/// Asks for the requests that no worker should begin, or that wait behind a worker which has turned out to be slow.
void scheduler::recall_requests(instant now) {
  constexpr milliseconds max_queued{50};
  for (auto& [id, sent] : in_flight_requests_) {
    if (!sent.from || sent.is_stopped)
      continue;
    const auto& own = *sent.from->front().parent;
    const auto phase = own.partition->orders.phase;
    sent.is_stopped =
        is_closed_ || own.partition->state->is_stale() || (phase == delivery_phase::draining && !is_filling(own, now));
    if (sent.is_stopped)
      orders_[sent.node].stopped.push_back(id);
    else if (sent.due == never &&
             (phase == delivery_phase::paused || now - sent.sent >= max_queued + 2 * workers_.transit(sent.node)) &&
             !std::exchange(sent.is_withdrawn, true))
      orders_[sent.node].withdrawn.push_back(id);
  }
}

} // namespace weir::detail
