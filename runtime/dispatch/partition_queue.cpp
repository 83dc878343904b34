// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/dispatch/partition_queue.hpp>

#include <algorithm>
#include <utility>

namespace weir::detail {

partition_queue::partition_queue(topic_partition source, offset start, std::optional<offset> stop_at,
                                 const dispatch_rules& rules, done_set inherited)
    : source_{std::move(source)}, rules_{&rules}, position_{start}, stop_at_{stop_at}, cleared_{start},
      beyond_{start, std::move(inherited)}, horizon_{start} {
  orders_.inherited_to = beyond_.done_to();
  begin_epoch();
}

bool partition_queue::accept(record_block records, offset next, instant now) {
  next = std::min(next, stop_at_.value_or(next));
  if (next <= position_ || has_moved_)
    return true;
  if (!records.empty() && (records.first() < position_ || records.last() >= next))
    records = records.slice(position_, next);
  const bool is_same_log = beyond_.verify(records);
  records = top_up(beyond_.filter(std::move(records), std::exchange(position_, next), next));
  while (!records.empty()) {
    auto rest = records.split_after(rules_->batch_size);
    bytes_ += records.footprint();
    batches_.push_back({std::make_shared<record_block>(std::move(records)), now});
    records = std::move(rest);
  }
  return is_same_log;
}

/// Adds records to the last batch, and returns those that it has no room for.
record_block partition_queue::top_up(record_block records) {
  if (records.empty() || batches_.empty() || !batches_.back().is_open ||
      batches_.back().records->last() >= records.first())
    return records;
  auto& last = *batches_.back().records;
  const auto room = rules_->batch_size - last.size();
  // Splitting copies the records again, which pays only if the user waits for full batches.
  if (room == 0 || last.bytes().size() + records.bytes().size() > rules_->batch_bytes ||
      (records.size() > room && rules_->batch_wait == milliseconds::zero()))
    return records;
  auto rest = records.split_after(room);
  bytes_ -= last.footprint();
  last.append(records);
  bytes_ += last.footprint();
  return rest;
}

instant partition_queue::full_at(std::size_t index, bool flush) const {
  const auto& batch = batches_[index];
  const bool may_grow =
      batch.is_open && index + 1 == batches_.size() && !is_exhausted() && batch.records->size() < rules_->batch_size;
  return may_grow && !flush ? batch.since + rules_->batch_wait : batch.since;
}

bool partition_queue::awaits_commit() const {
  return rules_->at_most_once && has_unsent() && batches_[sent_].records->last() >= cleared_ &&
         is_decodable(batches_[sent_]);
}

instant partition_queue::ready_at(bool flush) const {
  if (!has_unsent() || ack_state_->is_stale() || (sent_ > 0 && first_unsent() >= ack_state_->limit()) || is_held_back())
    return never;
  if (!is_decodable(batches_[sent_]))
    return hold_ ? hold_->next_look : never;
  return std::max(retry_at_, full_at(sent_, flush));
}

void partition_queue::cut(std::size_t index, std::size_t count) {
  auto& next = batches_[index];
  if (next.was_sent || next.records->size() <= count)
    return;
  bytes_ -= next.records->footprint();
  held_batch rest{std::make_shared<record_block>(next.records->split_after(count)), next.since, false};
  rest.decodable_to = next.decodable_to;
  bytes_ += next.records->footprint() + rest.records->footprint();
  batches_.insert(batches_.begin() + static_cast<std::ptrdiff_t>(index + 1), std::move(rest));
}

void partition_queue::cut_to_bytes(std::size_t bytes) {
  if (const auto& next = *batches_[sent_].records; next.bytes().size() > bytes)
    cut(std::max<std::size_t>(next.size() * bytes / next.bytes().size(), 1));
}

std::size_t partition_queue::sent_bytes() const {
  std::size_t total = 0;
  for (std::size_t index = 0; rules_->is_merged && index < sent_; ++index)
    total += batches_[index].records->footprint();
  return total;
}

packed_batch partition_queue::send(std::size_t copies) {
  charge_room();
  auto& batch = batches_[sent_++];
  horizon_ = std::max(horizon_, batch.records->last() + 1);
  batch.sequence = next_sequence_++;
  batch.is_open = false;
  batch.was_sent = true;
  batch.awaited = copies;
  return {source_, epoch_, batch.sequence, batch.records, ack_state_};
}

offset partition_queue::reserve(instant now, bool flush) {
  auto index = sent_;
  // Twice the window keeps the receiver busy during a commit, and is the most that a crash loses.
  for (; index < std::min(batches_.size(), 2 * rules_->max_in_flight) && full_at(index, flush) <= now &&
         is_decodable(batches_[index]);
       ++index)
    batches_[index].is_open = false;
  return std::max(cleared_, first_of(index));
}

partition_queue::held_batch* partition_queue::find(epoch sent_in, std::uint64_t sequence) {
  const auto unsent = batches_.begin() + static_cast<std::ptrdiff_t>(sent_);
  const auto found = std::ranges::lower_bound(batches_.begin(), unsent, sequence, {}, &held_batch::sequence);
  return sent_in == epoch_ && found != unsent && found->sequence == sequence && found->awaited > 0 ? &*found : nullptr;
}

settlement partition_queue::acknowledge(epoch sent_in, std::uint64_t sequence, instant now) {
  settlement result;
  if (sent_in != epoch_)
    return result;
  take_progress(false, result);
  if (auto* batch = find(sent_in, sequence); batch != nullptr && --batch->awaited == 0) {
    // Behind a pool that reports single records, a batch does not wait for the earlier ones.
    const auto records = batch->records;
    if (acks_->order() > ack_order::by_batch && (batch != &batches_.front() || !letters_.empty()) &&
        records->last() < ack_state_->limit() && !ack_state_->has_left_out())
      result.acknowledged += remove_records(
          0, sent_, [&records](const record_block& next) { return &next == records.get(); },
          [this](const raw_record& next) {
            beyond_.note_time(next);
            beyond_.note_done(next.offset);
            return !letters_.contains(next.offset);
          });
  }
  settle(result, now);
  if (is_held_back())
    count_room();
  return result;
}

bool partition_queue::skip(offset at) {
  if (acks_->request_skip(at))
    return true;
  const auto reason = retry_reason();
  if (!reason || batches_.empty() || at != done() || (!retry_reason_ && hold_ && hold_->at != at))
    return false;
  exhausted_.push_back({at, failure_cause::rejected, "skipped by a command, after: " + *reason,
                        std::max<std::int64_t>(attempts_[at], 1)});
  if (sent_ == 0) {
    start_anew();
    retry_at_ = {};
  }
  return true;
}

settlement partition_queue::fail(epoch sent_in, std::uint64_t sequence, std::string reason, instant now,
                                 failure_cause cause) {
  settlement result;
  take_progress(true, result);
  auto* batch = find(sent_in, sequence);
  if (!batch)
    return result;
  if (!rules_->at_most_once) {
    record_failure failure{batch->records->first(), cause, std::move(reason)};
    if (cause == failure_cause::lost && rules_->policy.max_attempts > 0)
      last_suspect_ = std::max(last_suspect_, batches_[sent_ - 1].records->last());
    if (cause == failure_cause::failed && rules_->policy.max_attempts > 0 && batch->records->size() > 1)
      halve(static_cast<std::size_t>(std::ranges::find(batches_, batch->records, &held_batch::records) -
                                     batches_.begin())); // No record is charged an attempt until it fails alone.
    else
      count_attempt(failure);
    restart(std::move(failure), result, now);
    return result;
  }
  --batch->awaited;
  for (auto rest = batch->records->bytes(); !rest.empty();)
    ack_state_->note({record_block::read(rest).offset, failure_cause::failed, reason});
  const auto first = batch->records->first();
  settle(result, now);
  if (cause == failure_cause::wrong_type) // Dropping the batch would not help, since all others would fail too.
    result.failed_record = {first, cause, std::move(reason)};
  return result;
}

settlement partition_queue::take_back(epoch sent_in, std::uint64_t sequence, std::string reason, instant now,
                                      failure_cause cause) {
  if (const auto* batch = find(sent_in, sequence))
    ack_state_->note({batch->records->first(), cause, std::move(reason)});
  return acknowledge(sent_in, sequence, now);
}

void partition_queue::settle(settlement& result, instant now) {
  if (is_pooled() && ack_state_->failed_record())
    take_progress(true, result);
  while (sent_ > 0 && batches_.front().awaited == 0) {
    const auto end = batches_.front().records->last() + 1;
    auto cause = ack_state_->failed_record();
    write_letters(ack_state_->take_dead_lettered(cause ? std::min(cause->at, end) : end), result);
    if (!letters_.empty() && *letters_.begin() < end)
      return;
    if (cause && cause->at < end) {
      // A new epoch would void what is still under way, and so repeat it.
      if (!letters_.empty() || (acks_->order() > ack_order::by_batch &&
                                std::any_of(batches_.begin(), batches_.begin() + static_cast<std::ptrdiff_t>(sent_),
                                            [](const held_batch& next) { return next.awaited > 0; })))
        return;
      drop_before(cause->at, result);
      count_attempt(*cause);
      restart(std::move(*cause), result, now);
      return;
    }
    drop_before(end, result);
    --sent_;
  }
}

/// Takes the records before `end` off the first batch, as done.
void partition_queue::drop_before(offset end, settlement& result) {
  auto& front = batches_.front().records;
  if (end <= front->first())
    return;
  if (is_reordered_ || beyond_.is_filtering()) // An earlier record may be pending.
    front->for_each([this](const raw_record& next) { beyond_.note_time(next); });
  beyond_.note_done(std::min(front->last(), offset{end.value - 1}));
  result.acknowledged += front->size();
  bytes_ -= front->footprint();
  if (end > front->last()) {
    batches_.pop_front();
  } else {
    front = std::make_shared<record_block>(front->slice(end, front->last() + 1));
    result.acknowledged -= front->size();
    bytes_ += front->footprint();
  }
  ack_state_->take_dropped(end, result.malformed, result.skipped);
  note_progress();
}

/// The first record held is done.
void partition_queue::note_progress() {
  failures_ = 0;
  retry_reason_.reset();
  is_failing_ = false;
  if (attempts_.empty() && exhausted_.empty())
    return;
  const auto end = done();
  attempts_.erase(attempts_.begin(), attempts_.lower_bound(end));
  std::erase_if(exhausted_, [end](const record_failure& next) { return next.at < end; });
}

void partition_queue::halve(std::size_t index) {
  auto& whole = batches_[index];
  auto first = std::make_shared<record_block>(*whole.records); // A mailbox may still hold the whole.
  held_batch rest{std::make_shared<record_block>(first->split_after(first->size() / 2)), whole.since, false, true};
  bytes_ = bytes_ - whole.records->footprint() + first->footprint() + rest.records->footprint();
  whole.records = std::move(first);
  batches_.insert(batches_.begin() + static_cast<std::ptrdiff_t>(index + 1), std::move(rest));
  failures_ = 0;
}

void partition_queue::count_attempt(record_failure& cause) {
  if (cause.cause != failure_cause::failed || rules_->policy.max_attempts == 0)
    return;
  cause.attempts = ++attempts_[cause.at];
  if (cause.attempts < rules_->policy.max_attempts)
    return;
  if (!rules_->policy.dead_letters_rejected) {
    cause.cause = failure_cause::rejected;
  } else if (cause.attempts == rules_->policy.max_attempts) {
    // The record is dead-lettered once. Later deliveries skip it, so a further failure of its batch is the receiver's.
    exhausted_.push_back(cause);
    failures_ = 0;
  }
}

void partition_queue::restart(record_failure cause, settlement& result, instant now) {
  start_anew();
  if (cause.cause == failure_cause::malformed || cause.cause == failure_cause::rejected ||
      cause.cause == failure_cause::wrong_type)
    ack_state_->mark_stale();
  const bool is_exhausted = std::ranges::count(exhausted_, cause.at, &record_failure::at) > 0;
  // The time is as good as random, and keeps a seeded simulation repeatable.
  std::minstd_rand random{
      static_cast<std::uint32_t>(now.time_since_epoch().count() + source_.partition * std::int64_t{7919})};
  retry_at_ = cause.wait && !is_exhausted ? deadline_after(now, *cause.wait)
                                          : now + rules_->retry.wait(cause.wait ? 0 : failures_, random);
  ++failures_;
  result.retries += cause.reason.empty() || ack_state_->is_stale() ? 0U : 1U;
  if (!batches_.empty())
    retry_reason_ = cause.reason;
  is_failing_ = (cause.cause == failure_cause::failed || cause.cause == failure_cause::unread ||
                 cause.cause == failure_cause::lost) &&
                !batches_.empty();
  result.failed_record = std::move(cause);
}

void partition_queue::start_anew() {
  ack_state_->mark_stale();
  last_order_ = is_pooled() ? acks_->order() : last_order_;
  begin_epoch();
  restore_order();
}

void partition_queue::begin_epoch() {
  epoch_ = rules_->next_epoch();
  auto policy = rules_->policy;
  policy.drops_failed = rules_->at_most_once;
  acks_ = std::make_shared<record_acks>(orders_);
  ack_state_ = std::make_shared<ack_state>(std::move(policy), exhausted_, acks_);
  ack_state_->recall(orders_.phase != delivery_phase::running);
  letters_.clear();
  sent_ = 0;
  next_sequence_ = 0;
}

void partition_queue::trim(std::size_t bytes) {
  while (bytes_ > bytes && !batches_.back().was_sent) {
    const auto& last = *batches_.back().records;
    if (hold_ && last.first() <= hold_->at && hold_->at <= last.last()) {
      if (bytes > 0 && hold_->reason)
        break;
      hold_.reset();
    }
    if (beyond_.is_filtering() || last.first() < beyond_.done_to() || is_reordered_)
      beyond_.give_back(last, position_);
    position_ = std::min(position_, last.first());
    bytes_ -= batches_.back().records->footprint();
    batches_.pop_back();
  }
}

std::size_t partition_queue::count() const {
  std::size_t total = 0;
  for (const auto& next : batches_)
    total += next.records->size();
  return total;
}

void partition_queue::end_epoch() {
  ack_state_->mark_stale();
}

offset partition_queue::done() const {
  auto first = std::min(first_of(0), position_);
  for (std::size_t index = 1; is_reordered_ && index < batches_.size(); ++index)
    first = std::min(first, first_of(index));
  for (const auto& [key, from] : beyond_.passed_over(position_))
    first = std::min(first, from);
  return first;
}

std::int64_t partition_queue::first_timestamp() const {
  if (batches_.empty())
    return -1;
  auto rest = batches_.front().records->bytes();
  return record_block::read(rest).timestamp;
}

offset partition_queue::first_of(std::size_t index) const {
  return index < batches_.size() ? batches_[index].records->first() : position_;
}

} // namespace weir::detail
