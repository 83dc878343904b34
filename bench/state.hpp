// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

namespace weir::bench {

/// What a checkpoint, a reset and a query cost while the state is large.
void check_large_state(const std::string& brokers);
/// The peak memory of the example `totals` with far more state than `--state-memory`.
void check_state_memory(const std::string& brokers);

} // namespace weir::bench
