// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/login_options.hpp>

namespace weir::detail::loading {

/// Translates the options of `OAuthBearerLoginModule`. An error is to follow the property's name.
expected<void> translate_oauth(login_options& options);

/// Turns OIDC on if there are client credentials for OAUTHBEARER, or says what it lacks.
expected<void> complete_oidc(draft& target, const client_library& library);

} // namespace weir::detail::loading
