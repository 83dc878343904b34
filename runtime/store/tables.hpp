// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/database.hpp>
#include <weir/runtime/store/records.hpp>

namespace weir::detail::sql {

/// Creates the tables and the region if they are not there, and returns the region's layout as it is stored.
region_layout open_region(database& db, const region_layout& wanted);

std::vector<region_layout> stored_regions(database& db);
std::set<topic_partition> stored_partitions(database& db, const std::string& region);

/// One partition's rows, which stay locked until the transaction ends. Changes to `record` count after `save`.
class partition_rows {
public:
  partition_rows(database& db, std::string region, const topic_partition& source);

  partition_record record;
  std::map<checkpoint_number, checkpoint_record> checkpoints;

  /// Null for the number 0.
  [[nodiscard]] const checkpoint_record* find(checkpoint_number number) const;

  [[nodiscard]] partition_states load_states(const manifest& pieces) const;
  void add_state(const state_key& key, checkpoint_number number, const state_value& value) const;
  void add_checkpoint(checkpoint_record added);

  /// Also deletes the state that no other checkpoint needs.
  void drop_checkpoint(checkpoint_number number);
  void save() const;

private:
  /// The region is `$1`, and the partition `$2`.
  // NOLINTNEXTLINE(modernize-use-nodiscard): most statements return no rows.
  std::vector<row> run(const std::string& statement, std::vector<parameter> more = {}) const;
  [[nodiscard]] std::string place_of(const state_key& key, checkpoint_number number) const;

  database* db_;
  std::string region_;
  std::string source_;
  std::string place_;
};

} // namespace weir::detail::sql
