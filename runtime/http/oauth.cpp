// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/http/oauth.hpp>

#include <weir/protocol/detail/base64.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/http/json_members.hpp>
#include <weir/runtime/http/url.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <charconv>

namespace weir::detail::http {

namespace {

/// Servers write seconds as numbers, and Azure's older ones as text.
std::optional<std::chrono::seconds> seconds_in(const std::string& text) {
  constexpr double most = 1e11; // More would not fit into a timestamp.
  double count = 0;
  const auto* const last = std::to_address(text.end());
  if (const auto [end, code] = std::from_chars(text.data(), last, count); code != std::errc{} || end != last)
    return std::nullopt;
  return std::chrono::seconds{static_cast<std::int64_t>(count > 0 ? std::min(count, most) : 0)};
}

/// Empty unless the token is a JWT.
property_map claims_of(const std::string& token) {
  if (std::ranges::count(token, '.') != 2)
    return {};
  const auto first = token.find('.') + 1;
  return read_json_members(from_base64url(token.substr(first, token.rfind('.') - first)).value_or(""));
}

error explain_refusal(const response& answer, std::string_view secret) {
  auto text = fmt::format("the token server answers with the status {}", answer.status);
  if (answer.status / 100 == 3)
    text += ", a redirect, which Weir does not follow with credentials";
  auto fields = read_json_members(answer.body);
  for (const auto* name : {"error", "error_description"})
    if (const auto& said = fields[name]; !said.empty() && (secret.empty() || said.find(secret) == std::string::npos))
      text += ": " + printable(said.substr(0, std::min<std::size_t>(said.find_first_of("\r\n"), 300)));
  const bool may_pass = answer.status == 408 || answer.status == 429 || answer.status >= 500;
  return {may_pass ? errc::unreachable : errc::login_failed, text};
}

expected<oauth_token> read_token(const response& answer, std::string_view secret, timestamp asked) {
  if (!answer.is_success())
    return fail(explain_refusal(answer, secret));
  auto fields = read_json_members(answer.body);
  oauth_token token{fields["access_token"].empty() ? fields["id_token"] : fields["access_token"]};
  if (token.value.empty() || !std::ranges::all_of(token.value, [](char c) { return c > ' ' && c <= '~'; }))
    return fail(errc::login_failed, "the token server's answer is not JSON with an access_token");
  auto claims = claims_of(token.value);
  token.principal = claims["sub"];
  const auto life = seconds_in(fields["expires_in"]);
  token.expires = asked + life.value_or(std::chrono::minutes{5});
  // If this machine's clock is ahead, `exp` may lie in its past although the token is good.
  if (const auto end = seconds_in(claims["exp"]); end && timestamp{*end} > asked)
    token.expires = life ? std::min(token.expires, timestamp{*end}) : timestamp{*end};
  if (token.expires <= asked)
    return fail(errc::login_failed, "the token server's token has already expired");
  return token;
}

} // namespace

request form_request(std::string url, const header_list& fields) {
  std::string form;
  for (const auto& [name, value] : fields)
    if (!value.empty())
      form += fmt::format("{}{}={}", form.empty() ? "" : "&", name, percent_encoded(value));
  return {std::move(url),
          {{"Accept", "application/json"}, {"Content-Type", "application/x-www-form-urlencoded"}},
          std::move(form)};
}

expected<oauth_token> request_token(client& via, const request& wanted, std::string_view secret,
                                    const std::stop_token& stop) {
  const auto asked = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  return via.send(wanted, stop).and_then([&](const response& answer) {
    return read_token(answer, secret, asked).map_error([&](const error& why) {
      return error{why.code, shown_url(wanted.url) + ": " + why.message};
    });
  });
}

expected<oauth_token> request_token(client& via, const client_credentials& login, const std::stop_token& stop) {
  auto wanted = form_request(
      login.endpoint, {{"grant_type", "client_credentials"}, {"scope", login.scope}, {"audience", login.audience}});
  const auto part = [&](const std::string& text) { return login.encodes_login ? percent_encoded(text) : text; };
  wanted.headers.emplace_back("Authorization", basic_login(part(login.client_id) + ':' + part(login.client_secret)));
  return request_token(via, wanted, login.client_secret, stop);
}

} // namespace weir::detail::http
