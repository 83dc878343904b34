// SPDX-License-Identifier: Apache-2.0
// The part of `scheduler` that deals with records that fail.
#include <weir/protocol/text.hpp>
#include <weir/runtime/pool/scheduler.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

void scheduler::handle_failure(key_queue& target, node_id node, record_failure cause, instant now) {
  auto& partition = target.partition();
  if (partition.state->is_stale() || cause.cause == failure_cause::unread) {
    enqueue(target, now);
    return;
  }
  auto* failed = &target;
  if (!target.has_order && target.front().size() > 1) { // The other records need not wait.
    ++target.front().parent->open;
    failed = &make_unordered(target.front().split_off(1));
    enqueue(target, now);
  }
  auto& first = failed->front();
  auto& history = first.history;
  cause.at = first.first();
  cause.attempts = history.attempts + 1;
  const bool is_retry = cause.cause == failure_cause::deferred ||
                        (cause.cause == failure_cause::failed && !partition.state->rules().drops_failed);
  if (!is_retry || charge_failure(first, node, cause, now)) {
    cause.cause = is_retry ? failure_cause::rejected : cause.cause;
    leave_out(*first.parent, std::move(cause));
    advance(*failed, 1);
    enqueue(*failed, now);
    return;
  }
  note_retry(first, cause, now);
  has_new_orders_ = has_new_orders_ || partition.acks->is_skipped(cause.at);
  if (cause.wait) {
    back_off(*failed, deadline_after(now, *cause.wait));
  } else if (workers_.is_at_fault(node)) {
    enqueue(*failed, now);
  } else {
    const auto& rules = partition.orders.retry;
    const bool is_last =
        history.attempts + 1 == partition.state->rules().max_attempts && history.last_charge.second > 0;
    back_off(*failed, std::max(now + rules.wait(history.backoffs++, random_),
                               is_last ? outage_.last_attempt_at(history.failing_since, rules) : now));
  }
}

bool scheduler::charge_failure(sub_batch& failed, node_id node, const record_failure& cause, instant now) {
  constexpr std::size_t enough_nodes = 3;
  const auto& partition = *failed.parent->partition;
  auto& history = failed.history;
  // A record that an earlier owner has left behind may have failed there. All those come first, and in a row.
  const bool is_new = cause.at >= partition.orders.inherited_to;
  const bool is_first_here = std::ranges::count(history.tried_on, node) == 0;
  if (!std::exchange(history.failed_on, node) && is_new)
    outage_.note_failed_record(now);
  if (is_first_here)
    history.tried_on.push_back(node);
  note_failure(node, is_first_here && is_new, cause, partition.orders.retry, now);
  const auto& health = workers_.health(node);
  const bool is_own = !workers_.is_at_fault(node);
  const bool uses_attempt = is_own && cause.cause == failure_cause::failed && !health.has_outage(now);
  history.last_charge = {is_own ? 1 : 0, uses_attempt ? 1 : 0};
  history.tries += history.last_charge.first;
  history.attempts += history.last_charge.second;
  const auto max_attempts = partition.state->rules().max_attempts;
  return uses_attempt && max_attempts > 0 && history.attempts >= max_attempts &&
         !outage_.suspects_outage(partition.orders.retry, now) &&
         (history.tried_on.size() >= enough_nodes || !workers_.has_sound_other(history.tried_on));
}

void scheduler::refund_if_node_was_at_fault(attempt_history& history) const {
  if (!history.failed_on || !workers_.is_at_fault(*history.failed_on))
    return;
  const auto [tries, attempts] = std::exchange(history.last_charge, {});
  history.tries -= tries;
  history.attempts -= attempts;
}

void scheduler::note_failure(node_id node, bool is_first, const record_failure& cause, const retry_rules& rules,
                             instant now) {
  auto& health = workers_.health(node);
  const bool was_set_aside = health.is_set_aside();
  workers_.note_error(node, cause.reason);
  health.note_failure(is_first, cause.wait.has_value(), rules, now);
  if (was_set_aside || !health.is_set_aside())
    return;
  effects_->log(
      severity::warning,
      workers_.has_sound_other(node)
          ? fmt::format(
                "nearly all records fail on the node {}, so it is set aside, and its failures use no attempts: {}",
                workers_.name(node), cause.reason)
          : fmt::format("nearly all records fail, so the pool tries only one now and then, and failures use no "
                        "attempts for up to max_outage, which is {}: {}",
                        format_duration(rules.max_outage), cause.reason));
}

void scheduler::note_successes(node_id node, std::size_t count, std::size_t at_first_attempt) {
  auto& health = workers_.health(node);
  if (health.is_set_aside())
    effects_->log(severity::info, fmt::format("a record has succeeded on the node {}, so it gets its share again",
                                              workers_.name(node)));
  health.note_successes(count, at_first_attempt);
}

/// The log gets a record's first failure, but of many at once only some. The status and the metrics have the rest.
void scheduler::note_retry(sub_batch& failed, const record_failure& cause, instant now) {
  constexpr milliseconds line_period{500};
  constexpr milliseconds line_burst = 20 * line_period;
  constexpr std::size_t max_reason = 1000;
  auto& partition = *failed.parent->partition;
  auto problem = fmt::format("the record in {} at offset {} is tried again: {}", to_string(partition.source),
                             cause.at.value, cause.reason.substr(0, max_reason));
  if (failed.history.failing_since != never) {
    partition.retries.erase(partition.retries.find(cause.at));
  } else if (next_retry_line_ < now + line_burst) {
    next_retry_line_ = std::max(next_retry_line_, now) + line_period;
    effects_->log(severity::warning, problem);
  }
  failed.history.failing_since = std::min(failed.history.failing_since, now);
  partition.retries.emplace(cause.at, std::move(problem));
  partition.acks->note_retry(cause.at);
}

void scheduler::end_retries(sub_batch& records) {
  if (std::exchange(records.history.failing_since, never) == never)
    return;
  auto& partition = *records.parent->partition;
  partition.retries.erase(partition.retries.find(records.first()));
  if (!partition.retries.contains(records.first()))
    partition.acks->end_retries(records.first());
}

/// The poller hears of a key that waits for long, so that it can keep the key's other records out of the way.
void scheduler::back_off(key_queue& target, instant due) {
  constexpr milliseconds long_wait{500};
  backing_off_.emplace(due, &target);
  const auto& first = target.front();
  const auto key = first.front().key;
  if (!key || target.partition().acks->order() != ack_order::by_key || due - first.history.failing_since < long_wait)
    return;
  target.waits_as = hash_key(*key);
  target.partition().acks->begin_wait(hash_key(*key), first.parent->batch.sequence);
}

void scheduler::wake(key_queue& target, instant now) {
  if (const auto key = std::exchange(target.waits_as, std::nullopt))
    target.partition().acks->end_wait(*key);
  follow_orders(target.partition());
  enqueue(target, now);
}

/// The policy drops the record, makes it a dead letter, or stops the partition there.
void scheduler::leave_out(const job& own, record_failure cause) {
  const auto& rules = own.partition->state->rules();
  if (own.owns_records && (rules.dead_letters(cause.cause) || rules.drops(cause.cause)))
    own.partition->acks->note_left_out(std::move(cause));
  else
    own.partition->state->note(std::move(cause));
}

} // namespace weir::detail
