// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "plan.hpp"

namespace weir::bench {

/// Measures a consumer's peak memory at the default settings, for ordinary data and for data that unpacks to a lot.
void check_memory(const plan& wanted);

} // namespace weir::bench
