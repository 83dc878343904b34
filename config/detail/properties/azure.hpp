// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/draft.hpp>

namespace weir::detail::loading {

/// Azure drops a connection that is idle for 240 s, and tells neither side. If the brokers or the login are Azure's,
/// this adds the settings that its guide recommends against that.
void add_azure_defaults(draft& target);

} // namespace weir::detail::loading
