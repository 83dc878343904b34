// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/registry/connection.hpp>

#include <weir/protocol/detail/json_text.hpp>
#include <weir/runtime/http/url.hpp>
#include <weir/runtime/kafka/tokens.hpp>

#include <boost/algorithm/string/replace.hpp>
#include <spdlog/fmt/fmt.h>

namespace weir::detail::registry {

namespace {

constexpr const char* media_type = "application/vnd.schemaregistry.v1+json";

tl::unexpected<call_error> outage(std::string message) {
  return tl::unexpected{call_error{call_error::kind::outage, std::move(message)}};
}

} // namespace

const nlohmann::json& member_of(const nlohmann::json& object, const char* name) {
  static const auto& null = *new nlohmann::json;
  const auto found = object.find(name);
  return found == object.end() ? null : *found;
}

connection::connection(std::shared_ptr<const options> given, std::stop_token stop)
    : options_{std::move(given)}, stop_{std::move(stop)}, registry_{options_->http},
      authorization_{options_->login.authorization} {}

or_call_error<nlohmann::json> connection::call(const std::string& path, const std::optional<nlohmann::json>& body) {
  const auto& urls = options_->urls;
  if (const auto login = renew_login(); !login)
    return outage("there is no token for the schema registry: " + without_secrets(login.error().message));
  http::request wanted{path, options_->login.headers};
  wanted.headers.emplace_back("Accept", std::string{media_type} + ", application/json");
  if (!authorization_.empty())
    wanted.headers.emplace_back("Authorization", authorization_);
  if (body) {
    wanted.headers.emplace_back("Content-Type", media_type);
    wanted.body = body->dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
  if (urls.empty())
    return outage("a rig has no schema registry");
  call_error all{call_error::kind::missing, {}, true};
  for (std::size_t tried = 0; tried < urls.size(); ++tried, first_url_ = (first_url_ + 1) % urls.size()) {
    auto answer = call_url(urls[first_url_], wanted);
    if (answer || answer.error().cause == call_error::kind::refused)
      return answer;
    const auto& failure = answer.error();
    if (failure.cause == call_error::kind::missing)
      all.is_missing_somewhere = true;
    else
      all.cause = call_error::kind::outage;
    all.is_unknown_id = all.is_unknown_id && failure.is_unknown_id;
    all.message += (all.message.empty() ? "" : "; ") + failure.message;
  }
  return tl::unexpected{std::move(all)};
}

or_call_error<nlohmann::json> connection::call_url(const std::string& url, http::request wanted) {
  wanted.url.insert(0, url);
  const auto answer = registry_.send(wanted, stop_);
  if (!answer)
    return outage(printable(answer.error().message));
  auto body = parse_json_text(answer->body, {"it", errc::unreachable, SIZE_MAX, max_codec_depth});
  if (answer->status == 401)
    renew_at_ = {}; // The issuer may have revoked the token.
  if (!answer->is_success())
    return tl::unexpected{judge(url, answer->status, body ? *body : nlohmann::json{})};
  if (!body)
    return outage(http::shown_url(url) + " answers with something other than JSON; check schema.registry.url");
  return std::move(*body);
}

call_error connection::judge(const std::string& url, int status, const nlohmann::json& body) const {
  const auto& number = member_of(body, "error_code");
  const auto code = number.is_number_integer() ? number.get<std::int64_t>() : 0;
  auto text = fmt::format("{} answers {}", http::shown_url(url), status);
  if (status == 401 || status == 403) // The body may quote the login.
    return {call_error::kind::outage,
            text + (status == 401 ? ", so it does not accept the login; check basic.auth.* or bearer.auth.*"
                                  : ", so this user lacks the right")};
  if (const auto& message = member_of(body, "message"); message.is_string())
    text += ": " + without_secrets(message.get<std::string>());
  // A wrong base path gives 404 too, but without these codes. It must never count as a missing schema.
  if (status == 404 && code >= 40401 && code <= 40403)
    return {call_error::kind::missing, text, code == 40403};
  if (code != 0 && (status == 409 || status == 422))
    return {call_error::kind::refused, text};
  return {call_error::kind::outage, text + (status < 400 || status == 404 ? "; check schema.registry.url" : "")};
}

expected<void> connection::renew_login() try {
  const auto& login = options_->login;
  const auto now = std::chrono::system_clock::now();
  if ((!login.credentials && !login.tokens) || now < renew_at_)
    return {};
  return (login.credentials ? request_token(*login.credentials) : kafka::until_closing(login.tokens, stop_)())
      .map([&](const oauth_token& token) {
        authorization_ = "Bearer " + token.value;
        const auto left =
            std::chrono::time_point_cast<milliseconds>(token.expires) - std::chrono::floor<milliseconds>(now);
        renew_at_ = now + std::min<milliseconds>(left, std::chrono::days{1}) * 4 / 5;
      });
} catch (const std::exception& thrown) {
  return fail(errc::login_failed, std::string{"the token_provider threw: "} + thrown.what());
} catch (...) {
  return fail(errc::login_failed, "the token_provider threw something that is no std::exception");
}

/// The issuer is another server. It may share the registry's private CA, or have a public one.
expected<oauth_token> connection::request_token(const http::client_credentials& login) {
  auto token = http::request_token(registry_, login, stop_);
  if (token || token.error().code != errc::tls_failed)
    return token;
  auto with_system_trust = options_->http;
  with_system_trust.tls = {};
  http::client issuer{with_system_trust};
  return http::request_token(issuer, login, stop_);
}

std::string connection::without_secrets(std::string text) const {
  constexpr std::size_t max_size = 600;
  auto secrets = options_->login.secrets;
  secrets.push_back(authorization_.substr(authorization_.find(' ') + 1));
  std::ranges::sort(secrets, std::greater{}, &std::string::size); // One secret may be a part of another.
  for (const auto& next : secrets)
    if (!next.empty())
      boost::replace_all(text, next, "********");
  return printable(std::string_view{text}.substr(0, max_size));
}

} // namespace weir::detail::registry
