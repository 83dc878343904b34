// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/offsets/done_set.hpp>

#include <set>

namespace weir::detail {

/// Knows which records of a partition need no delivery, although they lie beyond its first record that is not done.
///
/// A record is *pending* if its queue holds it, or if fetching will bring it. Every other record before `done_to` is
/// done. Fetching brings all records from the queue's position on that are not filtered out, and those of the keys that
/// have been *passed over*, when the position goes back for them.
class done_tracker {
public:
  /// What a queue holds, for the calls that describe it.
  struct holdings {
    offset position;
    std::vector<const record_block*> blocks;
    const std::set<offset>* letters = nullptr; ///< Held records that only wait for their dead letters.
  };

  done_tracker(offset start, done_set inherited);

  /// Whether `filter` may drop a record.
  [[nodiscard]] bool is_filtering() const { return !skipped_.empty() || !skipped_.keys.empty(); }

  /// Checks the first records that are fetched. If the inherited set is for another log, it forgets that and fails.
  bool verify(const record_block& records);

  [[nodiscard]] bool is_verified() const { return is_verified_; }

  /// Drops the records that need no delivery now. They were fetched from `position` to before `next`.
  record_block filter(record_block records, offset position, offset next);

  /// Fetching goes back, and must not bring again what it has brought.
  void rewind(offset from, offset position) { skipped_.ranges.add(from, position); }

  /// The queue drops records that are not done, so fetching must bring them again. Its position must then go back to
  /// them.
  void give_back(const record_block& records, offset position);

  /// The queue drops a record of a named key. Fetching leaves out that key until the position goes back to there.
  void pass_over(key_hash key, const raw_record& record);

  /// Notes a record that leaves the queue, or stays there behind one that has left.
  void note_time(const raw_record& record) { newest_ = std::max(newest_, record.timestamp); }
  void note_done(offset last) { done_to_ = std::max(done_to_, last + 1); }
  [[nodiscard]] offset done_to() const { return done_to_; }

  /// The keys that have pending records before `position`, which the queue does not hold, and the first of those.
  [[nodiscard]] std::map<key_hash, offset> passed_over(offset position) const;

  [[nodiscard]] bool has_records_to_fetch(key_hash key) const { return skipped_.keys.contains(key); }

  /// The first offset from `position` on that fetching may have to bring.
  [[nodiscard]] offset next_wanted(offset position) const;

  /// The keys whose pending records a set names by their key, and not one by one. That is right only for a key whose
  /// records are handled in order.
  [[nodiscard]] const std::set<key_hash>& named_keys() const { return named_; }
  void name_keys(std::set<key_hash> keys) { named_ = std::move(keys); }
  [[nodiscard]] bool is_named(const raw_record& record) const {
    return !named_.empty() && record.key && named_.contains(hash_key(*record.key));
  }

  /// The set for a commit at `commit`.
  [[nodiscard]] done_set describe(const holdings& held, offset commit) const;

  /// The most bits that the ranges and keys of a set can come to, in whatever order the records before `horizon` are
  /// finished. With `is_ordered`, they are finished in order.
  [[nodiscard]] std::size_t worst_bits(const holdings& held, offset commit, offset horizon, bool is_ordered) const;

  /// What one more pending record adds to that, if the one before it ends at `reached`.
  [[nodiscard]] static std::size_t worst_bits(offset reached, offset next) {
    return bits_per_pending + (next > reached ? gamma_bits(next - reached) : 0);
  }

private:
  /// Splitting a run of records costs up to one and a half bits for each, and joining one to its neighbour up to two.
  static constexpr std::size_t bits_per_pending = 2;

  [[nodiscard]] done_set settled(const holdings& held, offset from, offset to) const;
  void make_pending(done_set& target, const record_block& records, const std::set<offset>* letters) const;

  done_set skipped_; ///< What `filter` drops. Its keys say where each one's pending records begin.
  offset start_;
  bool is_verified_ = false;
  offset done_to_;
  std::int64_t newest_;
  std::set<key_hash> named_;
};

} // namespace weir::detail
