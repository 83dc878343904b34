// SPDX-License-Identifier: Apache-2.0
// The part of `scheduler` that takes batches, and hands out their records.
#include <weir/runtime/pool/scheduler.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

constexpr std::size_t max_sub_batches = 8; ///< In one request.

bool shares_offsets(const packed_batch& batch) {
  return batch.is_derived && (batch.shares_offsets || batch.records->repeats_offsets());
}

ack_order order_of(pool_order order, const packed_batch& batch) {
  if (batch.is_derived || order == pool_order::none)
    return ack_order::any;
  return order == pool_order::key ? ack_order::by_key : ack_order::by_partition;
}

} // namespace

scheduler::scheduler(pool_options options, bool has_output, pool_effects& effects, std::uint32_t seed)
    : options_{std::move(options)}, has_output_{has_output}, effects_{&effects}, random_{seed} {}

pool_partition& scheduler::partition_of(const packed_batch& batch) {
  auto& partition = partitions_[batch.ack_state.get()];
  if (!partition.state) {
    partition = {batch.source, batch.ack_state, batch.ack_state->acks()};
    if (!partition.acks) {
      partition.own_acks =
          std::make_unique<record_acks>(pool_orders{.retry = retry_rules::of({}), .is_broadcast = true});
      partition.acks = partition.own_acks.get();
    }
  }
  follow_orders(partition);
  return partition;
}

void scheduler::admit(std::uint64_t id, packed_batch batch, instant now) {
  auto& partition = partition_of(batch);
  const auto prefix = to_string(batch.source);
  auto& parent = partition.jobs.try_emplace(id, job{id, std::move(batch), &partition}).first->second;
  // The output keeps the mark, since it may have only some of the records that share an offset.
  parent.batch.shares_offsets = shares_offsets(parent.batch);
  parent.owns_records = !partition.orders.is_broadcast && !parent.batch.shares_offsets;
  partition.acks->declare(reports_records(parent) ? order_of(options_.order, parent.batch) : ack_order::by_batch);
  ++job_count_;
  wants_new_records_ = false;
  auto sub_batches = cut_into_sub_batches(parent, options_.order, has_output_);
  const auto sequence = parent.batch.sequence;
  for (const auto& withdrawn : partition.withdrawals)
    std::erase_if(sub_batches, [&](const ordered_sub_batch& next) {
      return sequence >= withdrawn.from && sequence < withdrawn.until && next.first == withdrawn.key;
    });
  std::erase_if(partition.withdrawals, [sequence](const key_withdrawal& next) { return next.until <= sequence + 1; });
  parent.open = sub_batches.size();
  if (sub_batches.empty())
    finished_.push_back(&parent);
  for (auto& [key, next] : sub_batches) {
    if (!key) {
      enqueue(make_unordered(std::move(next)), now);
      continue;
    }
    // The epoch is not in the name, so a new epoch waits for the worker that still has records of the old one.
    const auto name = std::string{prefix}.append(*key);
    const auto [entry, is_new] = key_queues_.try_emplace(name, key_queue{name});
    entry->second.sub_batches.push_back(std::move(next));
    if (is_new)
      enqueue(entry->second, now);
  }
  parent.batch.records.reset(); // So a record that waits does not keep its whole batch in memory.
}

key_queue& scheduler::make_unordered(sub_batch records) {
  const auto name = std::to_string(++serial_);
  auto& target = key_queues_.try_emplace(name, key_queue{name, false}).first->second;
  target.sub_batches.push_back(std::move(records));
  return target;
}

/// Makes a key queue wait for a worker, or erases it if it has no wanted records left.
void scheduler::enqueue(key_queue& target, instant now) {
  drop_unwanted(target, now);
  if (target.sub_batches.empty())
    key_queues_.erase(key_queues_.find(target.name));
  else if (target.partition().orders.phase == delivery_phase::paused)
    paused_.push_back(&target);
  else if (const auto losses = target.front().losses; losses > 0)
    add_to(losses + 1 < options_.max_losses ? suspects_ : final_suspects_, target);
  else
    ready_.add(target);
}

instant scheduler::step(instant now) {
  constexpr milliseconds sweep_period{50};
  while (!backing_off_.empty() && backing_off_.begin()->first <= now)
    wake(*backing_off_.extract(backing_off_.begin()).mapped(), now);
  if (now >= next_sweep_) {
    next_sweep_ = now + sweep_period;
    evict_late(now);
    sweep(now);
  }
  dispatch_suspects(final_suspects_, request_kind::alone, now);
  workers_.reserve_node(!final_suspects_.empty());
  dispatch_suspects(suspects_, request_kind::suspect, now);
  const bool has_suspects = !suspects_.empty() || !final_suspects_.empty();
  while (const auto node = has_suspects ? workers_.choose(request_kind::ping, now) : std::nullopt)
    send_request({}, {*node, request_kind::ping}, now);
  dispatch_ready(now);
  for (auto& [node, order] : std::exchange(orders_, {}))
    effects_->send(node, std::move(order));
  finish_jobs();
  if (partitions_.empty() && in_flight_requests_.empty())
    return never;
  return std::min({next_sweep_, ready_.next_due(now), workers_.next_probe(now),
                   backing_off_.empty() ? never : backing_off_.begin()->first});
}

void scheduler::dispatch_suspects(queue_list& waiting, request_kind kind, instant now) {
  while (const auto node = waiting.empty() ? std::nullopt : workers_.choose(kind, now))
    try_send(*node, kind, *waiting.extract(waiting.begin()).mapped(), now);
}

void scheduler::dispatch_ready(instant now) {
  while (const auto node = workers_.choose(request_kind::probe, now)) {
    auto* next = ready_.take_for_probe(random_, now);
    if (!next)
      break;
    wants_new_records_ = wants_new_records_ || !workers_.has_sound_other(*node);
    try_send(*node, request_kind::probe, *next, now);
  }
  std::vector<node_id> passed_over;
  while (const auto node = workers_.choose(request_kind::plain, now, passed_over)) {
    // A record that has failed goes to another node if it can, which shows whether it or the node is at fault.
    const auto suits = [this, id = *node](const attempt_history& history) {
      return std::ranges::count(history.tried_on, id) == 0 || !workers_.has_sound_other(history.tried_on);
    };
    if (auto* next = ready_.take(suits, now))
      try_send(*node, request_kind::plain, *next, now);
    else if (!ready_.empty())
      passed_over.push_back(*node);
    else
      break;
  }
}

/// Sends the queue's first records. If the poller's orders forbid that, it puts the queue where it belongs.
void scheduler::try_send(node_id node, request_kind kind, key_queue& from, instant now) {
  auto& partition = from.partition();
  follow_orders(partition);
  if (drop_unwanted(from, now) || partition.orders.phase == delivery_phase::paused) {
    enqueue(from, now);
    return;
  }
  const bool is_single = kind != request_kind::plain || partition.orders.phase != delivery_phase::running;
  auto max_records = is_single ? 1 : std::min(workers_.records_per_request(), ready_.slice(partition.level));
  auto* sender = &from;
  if (!from.has_order) {
    constexpr std::size_t min_share = 8;
    max_records =
        std::min(max_records, std::max(from.front().size() / std::max<std::size_t>(workers_.capacity(), 1), min_share));
    if (max_records < from.front().size()) {
      ++from.front().parent->open;
      sender = &make_unordered(from.front().split_off(max_records));
      enqueue(from, now);
    }
  }
  auto& history = sender->front().history;
  refund_if_node_was_at_fault(history);
  const auto& rules = partition.state->rules();
  work_request work{.keeps_malformed = rules.drops_malformed || rules.dead_letters_malformed,
                    .keeps_rejected = rules.dead_letters_rejected,
                    .keeps_failed = rules.drops_failed,
                    .attempt = history.tries + 1};
  in_flight_request sent{node, kind, sender};
  add_records(work, sent, max_records, now);
  send_request(std::move(work), std::move(sent), now);
}

void scheduler::add_records(work_request& work, in_flight_request& sent, std::size_t max_records, instant now) {
  auto& partition = sent.from->partition();
  std::size_t count = 0;
  for (const auto& next : sent.from->sub_batches) {
    if (count > 0 && (count >= max_records || sent.parts.size() >= max_sub_batches || next.losses > 0 ||
                      next.parent->partition != &partition || !may_begin(next, now)))
      break;
    const auto& part = sent.parts.emplace_back(next.head(max_records - count));
    count += part->size();
    partition.last_begun = std::max(partition.last_begun, part->last());
    work.sub_batches.emplace_back(next.parent->batch).records = part;
  }
  // The poller has counted the records of which a pool has only copies, or what is derived from them.
  const bool is_retry = sent.from->front().history.failed_on.has_value();
  const bool counts_all = !partition.orders.is_broadcast && !work.sub_batches.front().is_derived;
  ready_.charge(partition.level, count, counts_all ? count : std::size_t{is_retry}, now);
}

void scheduler::send_request(work_request work, in_flight_request sent, instant now) {
  work.id = ++serial_;
  sent.sent = now;
  if (workers_.reserve(sent.node, work.id, sent.kind, now))
    start_clock(sent, now);
  const auto id = work.id;
  orders_[sent.node].requests.push_back(std::move(work));
  in_flight_requests_.emplace(id, std::move(sent));
}

/// A worker begins records during the time slice, and the last of them still gets the whole timeout.
void scheduler::start_clock(in_flight_request& request, instant now) const {
  request.due = deadline_after(now, options_.work_timeout) + time_slice;
}

bool scheduler::wants_more() const {
  if (is_closed_)
    return false;
  if (wants_new_records_ || ready_.has_priorities())
    return true;
  const auto capacity = workers_.capacity();
  const auto suspects = std::min(suspects_.size() + final_suspects_.size(), capacity);
  // In partition order, a later batch of a busy partition brings no work for an idle worker.
  return !ready_.has_enough(capacity - suspects, workers_.records_per_request()) &&
         (options_.order != pool_order::partition || job_count_ < capacity + 2 * max_sub_batches * partitions_.size());
}

std::set<std::string> scheduler::full_topics() const {
  return wants_new_records_ ? std::set<std::string>{}
                            : ready_.full_topics(workers_.capacity(), workers_.records_per_request());
}

} // namespace weir::detail
