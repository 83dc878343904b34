// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

namespace weir::bench {

/// Loads Kafka, measures, and prints a table. bench/run lists the names.
void run_scenario(const std::string& name, const std::string& brokers);

} // namespace weir::bench
