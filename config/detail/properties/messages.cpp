// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/messages.hpp>

#include <weir/config/detail/properties/strings.hpp>
#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

/// Where the first word ends that marks a secret, or `npos`.
std::size_t end_of_secret_mark(std::string_view text) {
  const auto lower = loading::lower_case(std::string{text});
  auto end = std::string::npos;
  for (const std::string_view mark :
       {"password", "passphrase", ".secret", "jaas.config", "user.info", "key.pem", "keystore.key",
        "oauthbearer.config", "auth.token", "oauthbearer.extensions", "request.header", "session.token"})
    if (const auto at = lower.find(mark); at != std::string::npos)
      end = std::min(end, at + mark.size());
  return end;
}

} // namespace

bool is_secret(std::string_view name) {
  return end_of_secret_mark(name) != std::string::npos;
}

std::string loading::located(std::string_view origin, std::string_view text) {
  return fmt::format("{}: {}", printable(origin), text);
}

tl::unexpected<error> loading::fail_at(std::string_view origin, std::string_view text, errc code) {
  return fail(code, located(origin, text));
}

bool loading::is_harmless(std::string_view value) {
  if (value.size() > 200 || value.find_first_of("=@;\r\n") != std::string_view::npos || boost::contains(value, "-----"))
    return false;
  return value.find_first_of(": \t\f", end_of_secret_mark(value)) == std::string_view::npos;
}

std::string loading::shown_value(std::string_view value) {
  return is_harmless(value) ? fmt::format("'{}'", printable(value)) : "(not shown, as it may hold a secret)";
}

std::string loading::shown_name(std::string_view name) {
  return printable(name.substr(0, std::min<std::size_t>(end_of_secret_mark(name), 100)));
}

} // namespace weir::detail
