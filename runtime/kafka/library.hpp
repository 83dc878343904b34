// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/load.hpp>

namespace weir::detail::kafka {

/// Describes the librdkafka that is loaded. Its `refusal` has no side effects, and any thread may call it.
const client_library& loaded_library();

} // namespace weir::detail::kafka
