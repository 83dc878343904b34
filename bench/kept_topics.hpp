// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "plan.hpp"
#include "workload.hpp"

namespace weir::bench {

/// Topics that live as long as their cluster, with what a reader must find in them.
struct kept_topics {
  std::string names; ///< Separated by commas.
  std::int64_t records = 0;
  std::int64_t checksum = 0;  ///< The sum of `checksum_of`.
  std::int64_t value_sum = 0; ///< The sum of `weight_of` the values, for readers that show nothing else.
};

/// Gives the topics of a workload, and fills them unless an earlier run has. The number of records is multiplied by the
/// plan's scale, and rounded so that each partition has the same number.
kept_topics keep(const plan& wanted, workload work);

// Several scenarios read these, so that they are filled only once.

inline workload small_records(std::int64_t records = 16'000'000, std::int32_t partitions = 8) {
  return {.partitions = partitions, .records = records, .values = content::text};
}

inline workload zstd_in_many_partitions() {
  return {.partitions = 1000, .records = 2'000'000, .size = 1024, .compression = "zstd", .values = content::text};
}

} // namespace weir::bench
