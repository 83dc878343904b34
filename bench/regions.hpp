// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

namespace weir::bench {

void compare_region(const std::string& brokers);
void compare_exactly_once(const std::string& brokers);

} // namespace weir::bench
