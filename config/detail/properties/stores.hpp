// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/draft.hpp>

namespace weir::detail::loading {

/// Replaces Java's key and trust stores by librdkafka's PEM settings, and checks that the files of those exist.
expected<void> translate_stores(draft& target);

/// Does the same for the `ssl.*` properties behind `prefix`, which are not for Kafka. The result has no prefix.
expected<draft> open_stores(const sourced_map& properties, const std::string& prefix);

} // namespace weir::detail::loading
