// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/draft.hpp>

namespace weir::detail::loading {

/// Moves the settings that are for codecs and batches, and not for librdkafka, to `result`.
expected<void> take_record_settings(draft& from, client_role role, client_properties& result);

} // namespace weir::detail::loading
