// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/draft.hpp>

/// The logins whose tokens Weir gets itself. They are OAUTHBEARER, and `sasl.oauthbearer.method` says which one it is.
namespace weir::detail {

enum class token_login : std::uint8_t { none, client_credentials, amazon_msk, google };

/// `none` also where librdkafka gets the tokens: in a program without `weir::http`, and for its further grants.
token_login token_login_of(const property_map& properties);

/// Whether a property only says how to get a token. A client that is given its tokens has no use for it.
inline bool is_token_property(std::string_view name) {
  return name.starts_with("sasl.oauthbearer.") || name.starts_with("sasl.aws.") || name.starts_with("sasl.login.") ||
         name.starts_with("https.");
}

/// The URL of `sasl.oauthbearer.token.endpoint.url`. Google's guide gives its local server without a scheme.
std::string token_endpoint_url(const std::string& written);

namespace loading {

token_login token_login_of(const draft& target);

/// Turns the mechanisms and classes of Amazon and Google, and client credentials, into a method with all that it needs.
expected<void> translate_token_login(draft& target, const client_library& library);

} // namespace loading

} // namespace weir::detail
