// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/token_source.hpp>
#include <weir/runtime/http/client.hpp>

/// The sources of Kafka's tokens that need only HTTP.
namespace weir::detail::http {

/// The timeouts, and the `https.*` properties, for the servers that a login asks.
expected<client_options> token_client_options(const settings& options);

/// Gets tokens with Google's application default credentials, and wraps them as its managed Kafka wants.
expected<token_source> make_google_source(const settings& options);

/// Gives an empty string for a variable that is not set.
std::string environment_variable(const char* name);

} // namespace weir::detail::http
