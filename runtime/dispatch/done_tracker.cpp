// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/dispatch/done_tracker.hpp>

#include <algorithm>
#include <utility>

namespace weir::detail {

namespace {

raw_record first_record_of(const record_block& records) {
  auto rest = records.bytes();
  return record_block::read(rest);
}

void lower_to(std::map<key_hash, offset>& keys, key_hash key, offset at) {
  auto& from = keys.try_emplace(key, at).first->second;
  from = std::min(from, at);
}

} // namespace

done_tracker::done_tracker(offset start, done_set inherited)
    : skipped_{std::move(inherited)}, start_{start}, done_to_{std::max(start, skipped_.ranges.limit())},
      newest_{skipped_.newest} {
  for (const auto& [key, from] : skipped_.keys)
    named_.insert(key);
}

bool done_tracker::verify(const record_block& records) {
  if (records.empty() || std::exchange(is_verified_, true) || !skipped_.first_record ||
      (records.first() == start_ && fingerprint(first_record_of(records)) == skipped_.first_record))
    return true;
  *this = done_tracker{start_, {}};
  return false;
}

record_block done_tracker::filter(record_block records, offset position, offset next) {
  if (!is_filtering())
    return records;
  auto& keys = skipped_.keys;
  records = records.filter([&](const raw_record& record) {
    note_time(record);
    const auto entry = keys.empty() || !record.key ? keys.end() : keys.find(hash_key(*record.key));
    if (entry != keys.end() && record.offset >= entry->second)
      return entry->second >= position; // Otherwise some of the key's records before this one are still to come.
    return !skipped_.ranges.contains(record.offset);
  });
  skipped_.ranges.erase({0}, next);
  for (auto& [key, from] : keys)
    from = from >= position ? std::max(from, next) : from;
  if (skipped_.ranges.empty())
    std::erase_if(keys, [next](const auto& entry) { return entry.second >= next; });
  return records;
}

void done_tracker::make_pending(done_set& target, const record_block& records, const std::set<offset>* letters) const {
  if (named_.empty() && std::cmp_equal(records.last() + 1 - records.first(), records.size())) {
    target.ranges.erase(records.first(), records.last() + 1);
    return;
  }
  records.for_each([&](const raw_record& record) {
    // Later records of its key may be done while a record waits for its dead letter.
    if (is_named(record) && (letters == nullptr || !letters->contains(record.offset)))
      lower_to(target.keys, hash_key(record.key.value_or("")), record.offset);
    else
      target.ranges.erase(record.offset, record.offset + 1);
  });
}

void done_tracker::give_back(const record_block& records, offset position) {
  rewind(records.first(), position);
  make_pending(skipped_, records, nullptr);
}

void done_tracker::pass_over(key_hash key, const raw_record& record) {
  note_time(record);
  lower_to(skipped_.keys, key, record.offset);
}

std::map<key_hash, offset> done_tracker::passed_over(offset position) const {
  auto passed = skipped_.keys;
  std::erase_if(passed, [position](const auto& entry) { return entry.second >= position; });
  return passed;
}

offset done_tracker::next_wanted(offset position) const {
  auto wanted = skipped_.ranges.next_gap(position);
  for (const auto& [key, from] : skipped_.keys)
    wanted = from >= position ? std::min(wanted, from) : wanted;
  return wanted;
}

/// All from `from` to before `to` that is not pending.
done_set done_tracker::settled(const holdings& held, offset from, offset to) const {
  auto done = skipped_;
  done.ranges.add(from, held.position);
  for (const auto* records : held.blocks)
    if (records->first() < to)
      make_pending(done, *records, held.letters);
  done.clip(from, to);
  return done;
}

done_set done_tracker::describe(const holdings& held, offset commit) const {
  if (done_to_ <= commit)
    return {};
  auto done = settled(held, commit, done_to_);
  done.newest = newest_;
  if (is_verified_ || commit != start_)
    done.first_record.reset();
  for (const auto* records : held.blocks) {
    if (records->first() == commit)
      done.first_record = fingerprint(first_record_of(*records));
    if (records->first() < done_to_)
      records->for_each([&](const raw_record& record) { done.newest = std::max(done.newest, record.timestamp); });
  }
  return done;
}

std::size_t done_tracker::worst_bits(const holdings& held, offset commit, offset horizon, bool is_ordered) const {
  const auto pending_bits = [is_ordered](std::int64_t count) {
    return is_ordered ? gamma_bits(count + 1) : bits_per_pending * static_cast<std::size_t>(count);
  };
  horizon = std::max(horizon, commit);
  // The numbers grow a little before the next count, and the last range grows with the records of named keys.
  const auto number_bits = gamma_bits(horizon - commit + 1) + 2;
  const auto done = settled(held, commit, horizon);
  auto bits = number_bits + std::max(named_.size(), done.keys.size()) * (key_hash_bits + number_bits);
  auto reached = commit;
  for (const auto& [from, to] : done.ranges)
    bits += pending_bits(from - std::exchange(reached, to)) + gamma_bits(to - from);
  return bits + pending_bits(horizon - reached);
}

} // namespace weir::detail
