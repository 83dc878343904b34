// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/records.hpp>
#include <weir/runtime/store/transaction.hpp>

#include <utility>

namespace weir::detail::sql {

/// One partition's own row and those of its checkpoints, in memory. `locked_rows::save` writes the changes.
class partition_rows {
public:
  partition_record record;
  std::map<checkpoint_number, checkpoint_record> checkpoints;

  /// Returns null for the number 0, and reports damage if another number is missing.
  [[nodiscard]] const checkpoint_record* find(checkpoint_number number) const;

  /// Adds a checkpoint, or replaces one that `drop_checkpoint` has removed.
  void add_checkpoint(const checkpoint_mark& added);
  void drop_checkpoint(checkpoint_number number);

  [[nodiscard]] std::vector<state_id> kept_states() const;
  /// Whether the checkpoints are in format version 1, and so have key groups in place of runs.
  [[nodiscard]] bool has_key_groups() const;

private:
  friend class locked_rows;

  std::string source_;
  std::string place_;
  std::string stored_; ///< The bytes of `record` in the table.
  std::map<checkpoint_number, std::string> added_checkpoints_;
  std::vector<checkpoint_number> dropped_checkpoints_;
};

/// The rows of some partitions, which stay locked until the transaction ends. Each call takes a few round trips to
/// the database, however many partitions there are.
class locked_rows {
public:
  /// Partitions are locked in their order, so two group members cannot wait for each other. A transaction that only
  /// reads takes no locks, because it sees the rows as of one moment.
  locked_rows(database& db, std::string region, const std::set<topic_partition>& sources, access kind = access::writes);

  std::map<topic_partition, partition_rows> partitions;

  /// Writes what has changed. No other call may follow.
  void save();

private:
  database* db_;
  std::string region_;
};

template <class Value>
std::set<topic_partition> sources_of(const std::map<topic_partition, Value>& entries) {
  std::set<topic_partition> sources;
  for (const auto& entry : entries)
    sources.insert(sources.end(), entry.first);
  return sources;
}

} // namespace weir::detail::sql
