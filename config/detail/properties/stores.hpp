// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/draft.hpp>

namespace weir::detail::loading {

/// Replaces Java's key and trust stores by librdkafka's PEM settings, and checks that the files of those exist.
expected<void> translate_stores(draft& target);

} // namespace weir::detail::loading
