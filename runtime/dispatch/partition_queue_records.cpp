// SPDX-License-Identifier: Apache-2.0
// The part of `partition_queue` that finishes single records, and keeps its done set small enough for a commit.
#include <weir/runtime/dispatch/partition_queue.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

/// With less room than this, batches would be cut into single records.
constexpr std::size_t min_room = 32;

void count_dropped(const record_failure& cause, settlement& result) {
  auto& tally = cause.cause == failure_cause::malformed ? result.malformed : result.skipped;
  if (tally.count++ == 0)
    tally = {1, cause.at, cause.reason};
}

} // namespace

void partition_queue::give_orders(pool_orders orders, std::size_t max_bits) {
  max_bits_ = max_bits < 2 * min_room ? 0 : max_bits;
  orders.inherited_to = orders_.inherited_to;
  orders_ = std::move(orders);
  orders_.has_done_set = max_bits_ > 0;
  acks_->give_orders(orders_);
  ack_state_->recall(orders_.phase != delivery_phase::running);
  count_room();
}

settlement partition_queue::collect(instant now) {
  settlement result;
  take_progress(true, result);
  settle(result, now);
  if (result.acknowledged > 0)
    count_room();
  return result;
}

void partition_queue::take_progress(bool with_done, settlement& result) {
  if (!is_pooled())
    return;
  if (acks_->order() == ack_order::any)
    beyond_.name_keys({});
  auto progress = acks_->take_progress(with_done);
  result.retries += progress.retries;
  result.calls += progress.calls;
  result.micros += progress.micros;
  std::vector<record_failure> letters;
  for (auto& cause : progress.left_out) {
    if (ack_state_->rules().dead_letters(cause.cause)) {
      letters.push_back(std::move(cause));
    } else {
      count_dropped(cause, result);
      progress.done.add(cause.at, cause.at + 1);
    }
  }
  finish(progress.done, result);
  write_letters(std::move(letters), result);
}

void partition_queue::write_letters(std::vector<record_failure> causes, settlement& result) {
  std::ranges::sort(causes, {}, &record_failure::at);
  for (std::size_t index = 0; index < sent_ && !causes.empty(); ++index) {
    const auto& batch = batches_[index];
    const auto first = std::ranges::lower_bound(causes, batch.records->first(), {}, &record_failure::at);
    if (first == causes.end() || first->at > batch.records->last())
      continue;
    std::vector<record_failure> own;
    batch.records->for_each([&](const raw_record& next) {
      const auto cause = std::ranges::lower_bound(causes, next.offset, {}, &record_failure::at);
      if (cause != causes.end() && cause->at == next.offset && letters_.insert(next.offset).second)
        own.push_back(*cause);
    });
    if (!own.empty())
      result.dead_lettered.push_back({{source_, epoch_, batch.sequence, batch.records, ack_state_}, std::move(own)});
  }
}

settlement partition_queue::confirm_dead_letters(const dead_letter_batch& letters, instant now) {
  settlement result;
  if (letters.batch.epoch != epoch_)
    return result;
  offset_ranges written;
  for (const auto& cause : letters.causes) {
    letters_.erase(cause.at);
    written.add(cause.at, cause.at + 1);
  }
  take_progress(true, result); // Otherwise earlier records of the same key might seem to be pending.
  finish(written, result);
  settle(result, now);
  return result;
}

void partition_queue::finish(const offset_ranges& done, settlement& result) {
  if (done.empty() || sent_ == 0)
    return;
  const auto first = first_of(0);
  const auto last = batches_.front().records->last();
  result.acknowledged += remove_records(
      0, sent_, [&done](const record_block& next) { return done.intersects(next.first(), next.last() + 1); },
      [&](const raw_record& next) {
        beyond_.note_time(next);
        if (!done.contains(next.offset))
          return false;
        beyond_.note_done(next.offset);
        return true;
      });
  if (first_of(0) > last) // No `drop_before` will come for that batch.
    ack_state_->take_dropped(last + 1, result.malformed, result.skipped);
  if (first_of(0) != first)
    note_progress();
}

done_tracker::holdings partition_queue::holdings() const {
  done_tracker::holdings held{position_, {}, &letters_};
  held.blocks.reserve(batches_.size());
  for (const auto& next : batches_)
    held.blocks.push_back(next.records.get());
  return held;
}

done_set partition_queue::done_beyond(offset commit) {
  if (beyond_.done_to() <= commit)
    return {};
  const auto order = is_pooled() ? acks_->order() : last_order_;
  if (order == ack_order::by_key && worst_bits() > max_bits_) // The limit has fallen since the records were sent.
    name_keys(weigh_keys([](key_hash) { return true; }), SIZE_MAX);
  return beyond_.describe(holdings(), commit);
}

/// Whether the receiver may finish the records in any pattern.
bool partition_queue::is_scattered() const {
  const auto order = acks_->order();
  return order == ack_order::any || order == ack_order::by_key;
}

std::size_t partition_queue::worst_bits() const {
  const bool is_ordered = is_pooled() && !is_scattered();
  return beyond_.worst_bits(holdings(), done(), std::max(horizon_, beyond_.done_to()), is_ordered);
}

void partition_queue::count_room() {
  room_ = max_bits_ - std::min(is_pooled() ? worst_bits() : 0, max_bits_);
}

bool partition_queue::is_held_back() const {
  return max_bits_ > 0 && room_ < min_room && sent_ > 0 && has_unsent() && is_pooled() &&
         batches_[sent_].records->last() >= std::max(horizon_, beyond_.done_to());
}

/// Cuts the next batch to what the done set has room for, and takes that room. A batch keeps at least one record.
void partition_queue::charge_room() {
  if (max_bits_ == 0 || !is_scattered())
    return;
  if (horizon_ > counted_to_) // Batches have gone out before the pool was known.
    count_room();
  const auto horizon = std::max(horizon_, beyond_.done_to());
  auto reached = horizon;
  std::size_t count = 0;
  for (auto rest = batches_[sent_].records->bytes(); !rest.empty(); ++count) {
    const auto next = record_block::read(rest);
    if (next.offset < horizon || beyond_.is_named(next))
      continue;
    const auto bits = done_tracker::worst_bits(std::exchange(reached, next.offset + 1), next.offset);
    if (bits > room_ && count > 0) {
      room_ = 0;
      break;
    }
    room_ -= std::min(bits, room_);
  }
  cut(count);
  counted_to_ = std::max(horizon_, batches_[sent_].records->last() + 1);
}

/// Another receiver may need the records in the order of their offsets, so they are fetched again.
void partition_queue::restore_order() {
  if (!std::exchange(is_reordered_, false) && beyond_.passed_over(position_).empty())
    return;
  auto first = position_;
  for (const auto& next : batches_)
    first = std::min(first, next.records->first());
  for (const auto& [key, from] : beyond_.passed_over(position_))
    first = std::min(first, from);
  beyond_.rewind(first, position_);
  for (const auto& next : std::exchange(batches_, {}))
    beyond_.give_back(*next.records, first);
  bytes_ = 0;
  position_ = first;
  has_moved_ = true;
}

} // namespace weir::detail
