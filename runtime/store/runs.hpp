// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/entry_list.hpp>
#include <weir/protocol/position.hpp>

#include <span>

/// A store keeps a partition's state as *runs*: sorted entries, cut into chunks. A *delta* has what changed since its
/// parent state, and a *snapshot* is a run without a parent. A checkpoint names a state, and the runs that lead to that
/// state are its *chain*.
namespace weir::detail {

/// Names one state of one partition, in whichever store or copy of a store. All zeros are the empty state.
struct state_id {
  /// Random for each take. Owner and checkpoint numbers would repeat once a store is restored from a backup.
  std::uint64_t line = 0;
  std::uint64_t depth = 0; ///< The number of deltas since the empty state.

  friend auto operator<=>(state_id, state_id) = default;
};

/// Names a run. A run never changes.
struct run_id {
  std::uint64_t random = 0;
  std::uint64_t depth = 0;

  friend auto operator<=>(run_id, run_id) = default;
};

struct run_info {
  run_id id;
  state_id parent;
  /// The last state of each line that the run has merged, in order. It may be applied to any state that it covers.
  std::vector<state_id> lines;
  std::uint64_t first_depth = 0; ///< That of the first state that it is known to cover.
  std::uint32_t chunks = 0;
  std::uint64_t bytes = 0;    ///< Of its entries in their packed form.
  std::int64_t growth = 0;    ///< See `entry_list::growth`.
  std::uint32_t removals = 0; ///< It has no entries of the first so many stages that were removed from the region.

  [[nodiscard]] state_id result() const { return lines.back(); }
  [[nodiscard]] bool is_snapshot() const { return parent == state_id{}; }
  [[nodiscard]] bool covers(state_id state) const;
};

using run_list = std::vector<run_info>;

struct chunk_place {
  topic_partition source;
  run_id run;
  std::uint32_t number = 0;

  friend auto operator<=>(const chunk_place&, const chunk_place&) = default;
};

/// A chunk ends as soon as its entries have so many bytes.
inline constexpr std::size_t chunk_bytes = 128U << 10U;

/// Describes the delta that leads from `parent` to the next state of `line`.
run_info make_delta(state_id parent, std::uint64_t line, const entry_list& changes, std::size_t chunks);

/// Describes what merging neighbours of a chain gives, apart from its size.
run_info make_merged(std::span<const run_info> inputs, std::uint64_t random);

/// Gives the runs that lead to a state, the oldest first, or nothing if one is missing.
std::optional<run_list> chain_to(const run_list& all, state_id state);

/// How the kept checkpoints of a partition use its runs.
struct run_usage {
  run_list shared; ///< The runs that all chains begin with. No checkpoint needs a state between them.
  run_list unused;
};

/// Gives nothing if a run is missing.
std::optional<run_usage> usage_of(const run_list& all, const std::vector<state_id>& kept);

/// Whether `inputs` are neighbours among the runs that may be merged.
bool can_merge(const run_usage& usage, const std::vector<run_id>& inputs);

} // namespace weir::detail
