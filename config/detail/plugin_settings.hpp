// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/producer_settings.hpp>

/// Loads `user_libs`, and adds what the properties name to `interceptors` and `partition_by`.
namespace weir::detail {

expected<void> apply_plugins(settings& target);
expected<void> apply_plugins(producer_settings& target);

/// Fails if the properties name a serializer or a partitioner that a region's output would have to ignore. Confluent's
/// serializers are taken as `apply_plugins` takes them.
expected<void> refuse_named_plugins(producer_settings& output);

} // namespace weir::detail
