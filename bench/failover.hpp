// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

namespace weir::bench {

/// The seconds until the next record arrives, for each time that the leader is killed.
struct failover_times {
  std::vector<double> from_kill;
  std::vector<double> from_election;
};

/// Kills the leader of a partition that is being read, again and again. `dir` holds three brokers of `scripts/kafka`,
/// and the working directory is the top of the source tree.
failover_times measure_failovers(const std::string& dir, int kills);

} // namespace weir::bench
