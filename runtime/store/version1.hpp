// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/locked_rows.hpp>
#include <weir/runtime/store/run_rows.hpp>

/// Reads and migrates format version 1, in which each checkpoint lists whole key groups in the table `weir_states`.
namespace weir::detail::sql {

/// Reads the key groups of one partition. Its calls throw `failure`.
class key_group_reader {
public:
  key_group_reader(database& db, const region_layout& layout, topic_partition source)
      : db_{&db}, layout_{&layout}, source_{std::move(source)} {}

  /// Gives the changes that turn the state of one checkpoint into that of another.
  [[nodiscard]] entry_list changes(const manifest& from, const manifest& to) const;

  struct converted {
    std::vector<checkpoint_mark> checkpoints;
    placed_runs runs;
  };

  /// Makes a snapshot of the first checkpoint, and a delta for each later one. `store` gets their chunks, a few at a
  /// time.
  [[nodiscard]] converted convert(const partition_rows& rows,
                                  const std::function<void(const std::vector<chunk_row>&)>& store) const;

private:
  [[nodiscard]] entry_list read(const manifest& groups, const key_group_name& name) const;

  database* db_;
  const region_layout* layout_;
  topic_partition source_;
};

/// Migrates one partition, unless that is done. It takes several transactions, and may be cut short after any: the
/// first shuts out the release that wrote version 1, and only the last changes what the checkpoints refer to.
void migrate_partition(database& db, const region_layout& layout, const topic_partition& source);

/// Migrates all partitions of a region. After the store's last region, it drops what only version 1 needs.
void migrate_region(database& db, const region_layout& layout);

} // namespace weir::detail::sql
