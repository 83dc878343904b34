// SPDX-License-Identifier: Apache-2.0
// The part of `partition_queue` that keeps the records behind a waiting one from filling the commit's metadata or the
// memory budget. It names their key in the done set, drops them, and fetches them again when the key has moved on.
#include <weir/runtime/dispatch/partition_queue.hpp>

#include <algorithm>

namespace weir::detail {

void partition_queue::review_keys(std::size_t allowance, bool may_move, instant now) {
  constexpr milliseconds long_hold{1000};
  constexpr std::chrono::nanoseconds time_per_record{500}; // Many times what a review takes, so that they stay rare.
  if (now < next_review_)
    return;
  if (!is_held_back() || std::exchange(held_back_at_, done()) != held_back_at_)
    held_back_since_ = never;
  else
    held_back_since_ = std::min(held_back_since_, now);
  const bool is_keyed = acks_->order() == ack_order::by_key && !rules_->at_most_once;
  const bool is_tight = is_keyed && (is_held_back() || bytes_ > allowance);
  const auto waiting = is_tight ? acks_->waiting_keys() : std::map<key_hash, std::uint64_t>{};
  // A record that only takes long holds up its key as one that waits does.
  const bool names_any = is_keyed && held_back_since_ != never && now - held_back_since_ >= long_hold;
  if (waiting.empty() && !names_any && beyond_.named_keys().empty() && !beyond_.is_filtering())
    return;
  next_review_ = now + time_per_record * static_cast<std::int64_t>(count());
  const auto loads = weigh_keys(
      [&](key_hash key) { return names_any || waiting.contains(key) || beyond_.named_keys().contains(key); });
  const auto share = allowance == SIZE_MAX ? allowance : allowance / std::max<std::size_t>(waiting.size(), 1);
  name_keys(loads, share);
  for (const auto& [key, sequence] : waiting)
    if (const auto load = loads.find(key);
        load != loads.end() && load->second.bytes > share && beyond_.named_keys().contains(key))
      withdraw(key, sequence, share / 2);
  count_room();
  if (may_move && !has_moved_)
    move_for_keys(loads);
}

std::map<key_hash, partition_queue::key_load>
partition_queue::weigh_keys(const std::function<bool(key_hash)>& is_wanted) const {
  std::map<key_hash, key_load> loads;
  auto reached = first_of(0);
  for (const auto& batch : batches_) {
    batch.records->for_each([&](const raw_record& next) {
      const auto bits = done_tracker::worst_bits(std::exchange(reached, next.offset + 1), next.offset);
      if (!next.key || letters_.contains(next.offset))
        return;
      if (const auto key = hash_key(*next.key); is_wanted(key)) {
        auto& load = loads[key];
        load.bits += bits;
        // A record that is left alone in its batch costs the whole of that batch's bookkeeping.
        load.bytes += sizeof(record_block::head) + next.key->size() + next.value.value_or("").size() +
                      next.headers.size() +
                      (batch.records->footprint() - batch.records->bytes().size()) / batch.records->size();
      }
    });
  }
  return loads;
}

/// Names the keys for which that saves bits, or which hold more than `allowance` bytes, if the set has room for them. A
/// key keeps its name until it has no pending record.
void partition_queue::name_keys(const std::map<key_hash, key_load>& loads, std::size_t allowance) {
  auto kept = beyond_.named_keys();
  std::erase_if(kept, [&](key_hash key) { return !loads.contains(key) && !beyond_.has_records_to_fetch(key); });
  beyond_.name_keys(kept);
  const auto name_bits = key_hash_bits + gamma_bits(reached() - done() + 1) + 2;
  const auto before = worst_bits();
  auto spare = max_bits_ - std::min(before, max_bits_);
  auto named = kept;
  for (const auto& [key, load] : loads) {
    if (load.bits > name_bits) {
      named.insert(key);
    } else if (load.bytes > allowance && spare >= 2 * name_bits && named.insert(key).second) {
      spare -= name_bits;
    }
  }
  if (named.size() == kept.size())
    return;
  beyond_.name_keys(std::move(named));
  if (worst_bits() > std::max(before, max_bits_))
    beyond_.name_keys(std::move(kept));
}

/// Drops a waiting key's records, apart from those in its first batches, which have about `allowance` bytes.
void partition_queue::withdraw(key_hash key, std::uint64_t waits_at, std::size_t allowance) {
  const auto is_own = [key](const raw_record& next) { return next.key && hash_key(*next.key) == key; };
  std::size_t first = 0;
  std::string name;
  for (std::size_t kept = 0;
       first < batches_.size() && (kept < allowance || (first < sent_ && batches_[first].sequence <= waits_at));
       ++first) {
    batches_[first].records->for_each([&](const raw_record& next) {
      if (!is_own(next))
        return;
      name = next.key.value_or("");
      kept += sizeof(record_block::head) + name.size() + next.value.value_or("").size() + next.headers.size() +
              record_block{}.footprint() / batches_[first].records->size();
    });
  }
  if (first == batches_.size() ||
      !acks_->withdraw({name, first < sent_ ? batches_[first].sequence : next_sequence_, next_sequence_}))
    return;
  remove_records(
      first, batches_.size(), [](const record_block&) { return true; },
      [&](const raw_record& next) {
        if (is_own(next))
          beyond_.pass_over(key, next);
        return is_own(next);
      });
}

/// Goes back for the keys that have used up their records, or else skips a long stretch in which none is wanted.
void partition_queue::move_for_keys(const std::map<key_hash, key_load>& loads) {
  constexpr std::int64_t min_jump = 10'000; // A new fetch costs more than reading fewer records.
  auto target = position_;
  for (const auto& [key, from] : beyond_.passed_over(position_))
    target = loads.contains(key) ? target : std::min(target, from);
  if (target < position_) {
    beyond_.rewind(target, position_);
    is_reordered_ = true;
    position_ = target;
    has_moved_ = true;
  } else if (const auto wanted = beyond_.next_wanted(position_);
             wanted - position_ >= min_jump && beyond_.is_verified()) {
    accept({}, wanted, {});
    has_moved_ = true;
  }
}

} // namespace weir::detail
