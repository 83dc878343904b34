// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

namespace weir::detail::http {

/// The parts of an `http` or `https` URL.
struct url_parts {
  std::string scheme;
  std::string host;
  std::string user_info; ///< `USER:PASSWORD` without percent-encoding, or empty.
  std::string shown;     ///< The URL without its user, password, query and fragment.

  [[nodiscard]] bool is_loopback() const;
};

/// The error does not quote the URL, which may hold a password.
expected<url_parts> parse_url(const std::string& url);

/// What a message may say of a URL, even of a malformed one.
std::string shown_url(const std::string& url);

/// Percent-encodes all but letters, digits and `-._~`, for a part of a path, a query or a form.
std::string percent_encoded(std::string_view text);

} // namespace weir::detail::http
