// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/location_search.hpp>

namespace weir::detail {

/// Logs the starts that a user might not expect, with one line for each cause.
void report_starts(const logger& log, const settings& options, const location_map& found);

} // namespace weir::detail
