// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/draft.hpp>

namespace weir::detail::loading {

/// Refuses a property that only Java's clients have if ignoring it would change bytes, placement or security. Warns
/// once of all the others.
expected<void> check_java_only(draft& target, client_role role);

} // namespace weir::detail::loading
