// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

namespace weir::bench {

void compare_producing(const std::string& brokers);

} // namespace weir::bench
