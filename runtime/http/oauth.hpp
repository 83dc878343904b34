// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/oauth_token.hpp>
#include <weir/runtime/http/client.hpp>

namespace weir::detail::http {

/// What the client-credentials grant of RFC 6749 sends.
struct client_credentials {
  std::string endpoint;
  std::string client_id;
  std::string client_secret;
  std::string scope{};
  std::string audience{};
  bool encodes_login = false; ///< Whether the id and secret are percent-encoded. By default, Java's are not.
};

/// Asks for a token once. An error names the endpoint, and no secret. It is one of `client::send`, or `unreachable` for
/// the statuses 408, 429 and 5xx, or else `login_failed`.
expected<oauth_token> request_token(client& via, const client_credentials& login, const std::stop_token& stop = {});

/// Does the same for any request that a token server answers as RFC 6749 says. `secret` is left out of errors.
///
/// The token ends as `expires_in` or its claim `exp` says, whichever is first, and after five minutes without both.
expected<oauth_token> request_token(client& via, const request& wanted, std::string_view secret,
                                    const std::stop_token& stop = {});

/// Makes the POST of a form. Fields without a value are left out.
request form_request(std::string url, const header_list& fields);

} // namespace weir::detail::http
