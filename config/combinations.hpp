// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>
#include <weir/protocol/error.hpp>

namespace weir::detail {

/// Refuses names that Kafka would refuse, missing options, and options that contradict each other.
expected<void> check_combinations(const consumer_options& options);

} // namespace weir::detail
