// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

namespace weir::bench {

/// Measures four processes at once, with and without tuning.
void compare_crowds(const std::string& brokers);

/// Measures time and memory for ten times the records, and ten times the partitions.
void check_growth(const std::string& brokers);

} // namespace weir::bench
