// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "plan.hpp"

namespace weir::bench {

/// Runs Weir and its peers in turns, and prints a table with a chart. `name` is `peers-` and a workload.
void compare_peers(const std::string& name, const plan& wanted);

} // namespace weir::bench
