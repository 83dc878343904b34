// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "timed/scenario.hpp"

#include <span>

namespace weir::test::timed {

/// How a run is timed, scaled and disturbed.
struct run_options {
  /// The rig's seed, for batches, orders and faults. It also chooses the records of each round.
  std::optional<std::uint64_t> seed{};
  std::int32_t members = 1;
  std::uint32_t workers = 1;
  bool is_on_disk = false;
  /// Each round sends some more of each partition, and settles. With a seed, all members restart after half of them.
  std::size_t rounds = 1;
  /// Whether tasks go on without an input that has nothing more in a round, which gives up the promise.
  bool passes_quiet_inputs = false;
};

std::string describe(const run_options& options);

/// Runs the scenarios side by side in one region on a `timed_rig`, which is quicker than a region for each.
std::vector<outcome> run_weir(std::span<const scenario> plans, const run_options& options = {});

} // namespace weir::test::timed
