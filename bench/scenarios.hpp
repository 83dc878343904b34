// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "plan.hpp"

namespace weir::bench {

/// Loads Kafka, measures, and prints a table. bench/run lists the names.
void run_scenario(const std::string& name, const plan& wanted);

} // namespace weir::bench
