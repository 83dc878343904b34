// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/settings.hpp>

namespace weir::detail {

/// Moves the properties that stand for options into those options, and removes, with a warning, those that would
/// defeat Weir's commits or its memory budget.
expected<void> map_properties(settings& target);

} // namespace weir::detail
