// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/database.hpp>
#include <weir/runtime/store/store.hpp>

namespace weir::detail::sql {

/// A chunk as its row has it. Making it takes time, so that is best done before the transaction.
struct chunk_row {
  chunk_row(const std::string& region, chunk_place where, std::string_view entries);

  chunk_place place;
  std::string record;
};

using placed_runs = std::vector<std::pair<topic_partition, run_info>>;

/// A region's rows of `weir_runs` and `weir_chunks`. Each call takes a few round trips, however many rows it covers.
class run_rows {
public:
  run_rows(database& db, std::string region) : db_{&db}, region_{std::move(region)} {}

  [[nodiscard]] std::map<topic_partition, run_list> load(const std::set<topic_partition>& sources) const;
  void add(const placed_runs& runs) const;
  /// Leaves the chunks of large runs to `drop_stray_chunks`, so that no transaction takes long.
  void drop(const placed_runs& runs) const;

  /// Fails with `errc::checkpoint_mismatch` if a whole run is gone, and reports damage if only a chunk is.
  [[nodiscard]] std::vector<entry_list> read(const std::vector<chunk_place>& places) const;
  /// A chunk that is there already stays, since it has the same entries.
  void add(const std::vector<chunk_row>& chunks) const;
  [[nodiscard]] bool has_all_chunks(const topic_partition& source, const run_info& run) const;

  /// Deletes some chunks that belong to none of the runs. Returns the partitions that may have more.
  [[nodiscard]] std::set<topic_partition> drop_stray_chunks(const std::map<topic_partition, run_list>& runs) const;

  /// These report damage if a run is missing.
  [[nodiscard]] run_list require_chain(const topic_partition& source, const run_list& all, state_id state) const;
  [[nodiscard]] run_usage require_usage(const topic_partition& source, const run_list& all,
                                        const std::vector<state_id>& kept) const;

private:
  [[noreturn]] void report_missing_run(const topic_partition& source) const;

  database* db_;
  std::string region_;
};

} // namespace weir::detail::sql
