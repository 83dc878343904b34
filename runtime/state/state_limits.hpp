// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/runs.hpp>

namespace weir::detail {

/// The sizes at which work on stored state is divided or begun. The simulation makes them tiny.
struct state_limits {
  std::size_t merged_chunk_bytes = chunk_bytes;
  std::size_t step_bytes = 2U << 20U;  ///< What one step of a restore or a merge reads.
  std::size_t slice_bytes = 1U << 20U; ///< What one checkpoint migrates of a partition.
  std::size_t max_runs = 32;           ///< With more runs that may be merged, half of them are.
  /// A snapshot is made when the runs have twice the bytes of the state, and so many more.
  std::size_t spare_bytes = 256U << 10U;
  /// A partition's runs are looked at after so many checkpoints, or once those have written `step_bytes`.
  std::size_t review_period = 8;
};

} // namespace weir::detail
