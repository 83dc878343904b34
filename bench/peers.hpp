// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

namespace weir::bench {

/// Runs Weir and its peers in turns, on the cluster that scripts/kafka keeps in `dir`, and prints a table with a chart.
/// `name` is `peers-` and a workload.
void compare_peers(const std::string& name, const std::string& dir);

} // namespace weir::bench
