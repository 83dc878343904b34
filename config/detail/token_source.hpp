// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/settings.hpp>

#include <stop_token>

namespace weir::detail {

/// A `token_provider` of Weir's own, which returns as soon as it is asked to stop.
using token_source = std::function<expected<oauth_token>(const std::stop_token&)>;

/// Checks the properties of a login and makes its source, without any network.
using token_source_maker = expected<token_source> (*)(const settings&);

/// The optional libraries define these. The core refers to them weakly, so that it links without them, and each
/// library's CMake target names its own to the linker. So linking the target is all that a program has to do.
extern "C" {
[[gnu::weak]] extern const token_source_maker weir_http_tokens; ///< Client credentials, and Google.
[[gnu::weak]] extern const token_source_maker weir_aws_tokens;
}

inline bool has_http() {
  return &weir_http_tokens != nullptr;
}

/// Whether a property is replaced together with the credentials, as those for a token server's TLS are too.
inline bool is_login_property(std::string_view name) {
  return is_credential(name) || name.starts_with("https.");
}

} // namespace weir::detail
