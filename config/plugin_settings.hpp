// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/producer_settings.hpp>

/// Loads `user_libs`, and adds what the properties name to `interceptors` and `partition_by`.
namespace weir::detail {

expected<void> apply_plugins(settings& target);
expected<void> apply_plugins(producer_settings& target);

} // namespace weir::detail
