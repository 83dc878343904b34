// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

namespace weir::bench {

/// The shares of weighted topics, the delay of an urgent record behind a backlog, and what priorities cost.
void check_priorities(const std::string& brokers);

} // namespace weir::bench
