// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "plan.hpp"

namespace weir::bench {

/// Measures time and memory for ten times the records, the partitions and the topics.
void check_growth(const plan& wanted);

} // namespace weir::bench
