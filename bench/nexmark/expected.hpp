// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "digest.hpp"
#include "generator.hpp"

namespace weir::bench::nexmark {

/// Computes a query by plain loops over all events, without Kafka, clocks or timers. That defines the queries.
digest expected_results(const std::string& query, const generator& source);

} // namespace weir::bench::nexmark
