// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/database.hpp>
#include <weir/runtime/store/records.hpp>

#include <utility>

namespace weir::detail::sql {

/// One partition's rows, in memory. `locked_rows::save` writes the changes to the database.
class partition_rows {
public:
  partition_record record;
  std::map<checkpoint_number, checkpoint_record> checkpoints;

  /// Returns null for the number 0, and reports damage if another number is missing.
  [[nodiscard]] const checkpoint_record* find(checkpoint_number number) const;

  void add_state(const state_key& key, checkpoint_number number, const state_value& value);
  void add_checkpoint(checkpoint_record added);

  /// Also deletes the state that no other checkpoint needs.
  void drop_checkpoint(checkpoint_number number);

private:
  friend class locked_rows;

  using state_version = std::pair<state_key, checkpoint_number>;

  [[nodiscard]] std::string place_of(const state_key& key, checkpoint_number number) const;

  std::string source_;
  std::string place_;
  std::string stored_; ///< The bytes of `record` in the table.
  std::map<state_version, std::string> added_states_;
  std::map<checkpoint_number, std::string> added_checkpoints_;
  std::vector<state_version> dropped_states_;
  std::vector<checkpoint_number> dropped_checkpoints_;
};

/// The rows of some partitions, which stay locked until the transaction ends. Each call takes a few round trips to
/// the database, however many partitions and key groups there are.
class locked_rows {
public:
  /// Partitions are locked in their order, so two group members cannot wait for each other.
  locked_rows(database& db, std::string region, const std::set<topic_partition>& sources);

  std::map<topic_partition, partition_rows> partitions;

  /// Gives the state of one checkpoint of each partition; none for the number 0.
  [[nodiscard]] std::map<topic_partition, partition_states>
  load_states(const std::map<topic_partition, checkpoint_number>& numbers) const;

  /// Writes what has changed. No other call may follow.
  void save();

private:
  database* db_;
  std::string region_;
};

} // namespace weir::detail::sql
