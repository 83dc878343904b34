// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/draft.hpp>
#include <weir/config/detail/properties/expansion.hpp>

namespace weir::detail::loading {

/// Replaces `sasl.jaas.config` by librdkafka's settings, and checks them against the mechanism.
expected<void> translate_login(draft& target, expander& references, const client_library& library);

} // namespace weir::detail::loading
