// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "plan.hpp"

namespace weir::bench {

/// Compares 1,000 workers on one partition with the ideal rate, and with Confluent's parallel-consumer.
void compare_wide_pools(const plan& wanted);

/// Each of these gives the records a second, and this process's CPU seconds for a record.
std::vector<double> measure_wide_pool(const std::string& brokers, const std::string& topic, std::int64_t records);
std::vector<double> measure_wide_node(const std::string& address, std::int64_t records);

} // namespace weir::bench
