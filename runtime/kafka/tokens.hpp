// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/oauth_token.hpp>

namespace weir::detail::kafka {

/// Wraps a provider so that all of a consumer's clients share each token, and call it one at a time.
/// The result throws nothing.
token_provider share_tokens(token_provider provider);

} // namespace weir::detail::kafka
