// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

namespace weir::bench {

/// Loads Kafka, runs each measurement in a process of its own, and prints a table.
/// `name` is `speed`, `busy`, `latency`, `idle` or `memory`.
void run_scenario(const std::string& name, const std::string& brokers);

} // namespace weir::bench
