// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/token_source.hpp>

namespace weir::detail::kafka {

/// Gives `options` the provider that all their clients share: the application's, or else that of the login which the
/// properties name, if Weir gets its tokens. Calls to it are made one at a time, and it throws nothing.
expected<void> share_tokens(settings& options);

/// Makes the provider anew after the properties or brokers have changed, unless it is the application's.
expected<void> replace_tokens(settings& options);

/// Gives a provider for one client, which does not hold up that client's end once `closing` asks to stop. Only a call
/// into the application's own function is still waited for.
token_provider until_closing(token_provider shared, std::stop_token closing);

} // namespace weir::detail::kafka
