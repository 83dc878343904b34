// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/draft.hpp>

namespace weir::detail::loading {

/// Refuses a property that only Java's clients have if ignoring it would change bytes, placement or security.
expected<void> check_java_only(draft& target, client_role role);

/// Lists those that no translation has taken, in one warning.
void warn_of_java_only(draft& target);

} // namespace weir::detail::loading
