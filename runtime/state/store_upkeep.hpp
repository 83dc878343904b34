// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/state/state_limits.hpp>
#include <weir/runtime/store/run_merger.hpp>
#include <weir/runtime/store/store.hpp>

#include <deque>

namespace weir::detail {

/// Chooses the neighbours among a partition's mergeable runs that are worth merging, or none. `removals` is the number
/// of stages that the region has removed.
std::span<const run_info> choose_merge(std::span<const run_info> runs, std::size_t removals,
                                       const state_limits& limits);

/// Keeps the store small and restores short: it deletes what no checkpoint needs, and merges runs. It works in steps of
/// a bounded size, from the store alone, so it needs no pause in delivery.
///
/// A merge outlasts a reset, because its inputs never change and the store checks its last part. Otherwise a region
/// that resets often would never finish a large snapshot.
class store_upkeep {
public:
  struct orders {
    /// The partitions that the region has. The number is 0 while it has not taken one.
    owner_map owners;
    std::set<topic_partition> changed; ///< Those to look at.
    std::uint64_t random = 0;
  };

  struct progress {
    bool has_more = false;
    std::uint64_t snapshots = 0;
  };

  store_upkeep(std::set<stage_id> removed, const state_limits& limits)
      : removed_{std::move(removed)}, limits_{limits} {}

  /// It blocks. After a failure, a later step tries again.
  expected<progress> step(checkpoint_store& store, const orders& given);

private:
  struct merge {
    run_merger inputs;
    run_info result;
    merge_part unwritten;
  };

  expected<void> review(checkpoint_store& store, const owner_map& owners);
  void begin_merge(std::uint64_t random);
  expected<void> read_more(checkpoint_store& store, merge& running) const;
  expected<void> advance(checkpoint_store& store, merge& running, owner_number owner, progress& made);

  std::set<stage_id> removed_;
  state_limits limits_;
  std::set<topic_partition> unreviewed_;
  std::map<topic_partition, run_list> chosen_;
  std::optional<merge> merge_;
};

} // namespace weir::detail
