// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>
#include <string>

namespace weir::bench {

void compare_pools(const std::string& brokers);
void compare_remote(const std::string& brokers);

/// Works for a pool, and waits `work` for each record, until it loses that pool.
void serve_pool(const std::string& address, std::chrono::microseconds work);

} // namespace weir::bench
