// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

namespace weir::bench {

/// What a monitor costs a consumer that reads as fast as it can.
void check_metrics(const std::string& brokers);

} // namespace weir::bench
