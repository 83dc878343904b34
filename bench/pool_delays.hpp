// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "plan.hpp"

namespace weir::bench {

/// Measures how soon a busy pool starts an urgent record.
void check_urgent_start(const std::string& brokers);

/// Compares a pool in which 1% of the records wait for a minute with one in which none does.
void compare_waits(const plan& wanted);

/// Gives the rate of the records that do not wait, the most bytes held, the most records that waited at a time, and the
/// number of those that came again.
std::vector<double> measure_waits(const std::string& brokers, const std::string& topic, std::int64_t records,
                                  bool has_waits);

} // namespace weir::bench
