// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "plan.hpp"

namespace weir::bench {

/// Times `weir groups describe` beside Kafka's own tool, on a group that lags in each of 1,000 partitions. The working
/// directory is the top of the source tree.
void compare_describing(const plan& wanted);

} // namespace weir::bench
