// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/registry/login_options.hpp>

#include <weir/config/detail/properties/strings.hpp>
#include <weir/config/values.hpp>
#include <weir/runtime/http/url.hpp>

namespace weir::detail::registry {

namespace {

constexpr const char* basic_source = "basic.auth.credentials.source";
constexpr const char* bearer_source = "bearer.auth.credentials.source";

void set_basic_login(login_options& login, const std::string& user_info) {
  login.authorization = http::basic_login(user_info);
  login.secrets.push_back(user_info.substr(user_info.find(':') + 1));
  login.keeps_url_login = false;
}

/// Java ignores `basic.auth.user.info` unless the source names it, but Python needs no source.
void read_basic_login(property_reader& given, login_options& login) {
  const auto source = loading::upper_case(given.text(basic_source));
  if (source == "USER_INFO" || (source.empty() && !given.text("basic.auth.user.info").empty())) {
    const auto user_info = given.required("basic.auth.user.info", basic_source);
    if (!boost::contains(user_info, ":"))
      given.refuse("basic.auth.user.info", "must be USER:PASSWORD");
    set_basic_login(login, user_info);
  } else if (source == "SASL_INHERIT") {
    const auto user = given.required("sasl.username", basic_source);
    set_basic_login(login, user + ':' + given.required("sasl.password", basic_source));
  } else if (!source.empty() && source != "URL") {
    given.refuse(basic_source, "must be URL, USER_INFO or SASL_INHERIT");
  }
}

/// Gives `bearer.auth.OWN`, or else Kafka's `sasl.oauthbearer.KAFKAS` if the login inherits.
std::string oauth_setting(const property_reader& given, bool inherits, const std::string& own,
                          const std::string& kafkas) {
  const auto value = given.text("bearer.auth." + own);
  return value.empty() && inherits ? given.text("sasl.oauthbearer." + kafkas) : value;
}

void read_oauth_login(property_reader& given, bool inherits, const token_provider& kafka_tokens, login_options& login) {
  const http::client_credentials found{oauth_setting(given, inherits, "issuer.endpoint.url", "token.endpoint.url"),
                                       oauth_setting(given, inherits, "client.id", "client.id"),
                                       oauth_setting(given, inherits, "client.secret", "client.secret"),
                                       oauth_setting(given, inherits, "scope", "scope")};
  if (inherits && found.endpoint.empty() && kafka_tokens) {
    login.tokens = kafka_tokens;
    return;
  }
  if (found.endpoint.empty() || found.client_id.empty() || found.client_secret.empty())
    given.refuse(bearer_source,
                 std::string{"needs bearer.auth.issuer.endpoint.url, bearer.auth.client.id and "
                             "bearer.auth.client.secret"} +
                     (inherits ? ", or a login to Kafka by client credentials or a token_provider" : ""));
  else if (const auto valid = http::parse_url(found.endpoint); !valid)
    given.refuse("bearer.auth.issuer.endpoint.url", "is wrong: " + valid.error().message);
  login.credentials = found;
  login.secrets.push_back(found.client_secret);
}

/// Returns whether there is a bearer login.
bool read_bearer_login(property_reader& given, const token_provider& kafka_tokens, login_options& login) {
  const auto source = loading::upper_case(given.text(bearer_source));
  if (source == "STATIC_TOKEN" || (source.empty() && !given.text("bearer.auth.token").empty()))
    login.authorization = "Bearer " + given.required("bearer.auth.token", bearer_source);
  else if (source == "OAUTHBEARER" || source == "SASL_OAUTHBEARER_INHERIT")
    read_oauth_login(given, source != "OAUTHBEARER", kafka_tokens, login);
  else if (source.empty())
    return false;
  else
    given.refuse(bearer_source, "must be STATIC_TOKEN, OAUTHBEARER or SASL_OAUTHBEARER_INHERIT");
  login.keeps_url_login = false;
  auto pool = given.text("bearer.auth.identity.pool.id");
  constexpr std::string_view inherited_pool = "identityPoolId=";
  for (const auto& next : split_list(given.text("sasl.oauthbearer.extensions")))
    if (pool.empty() && source.ends_with("INHERIT") && next.starts_with(inherited_pool))
      pool = next.substr(inherited_pool.size());
  for (const auto& [name, value] : {std::pair{"target-sr-cluster", given.text("bearer.auth.logical.cluster")},
                                    {"Confluent-Identity-Pool-Id", pool}})
    if (!value.empty())
      login.headers.emplace_back(name, value);
  return true;
}

} // namespace

login_options read_login(property_reader& given, const token_provider& kafka_tokens) {
  constexpr std::string_view header_prefix = "schema.registry.request.header.";
  login_options login;
  read_basic_login(given, login);
  const bool has_basic = !login.authorization.empty();
  if (read_bearer_login(given, kafka_tokens, login) && has_basic)
    given.refuse(bearer_source, "cannot be combined with a basic login; give one of them");
  for (const auto& [name, setting] : given.all()) {
    if (!name.starts_with(header_prefix) || setting.value.empty())
      continue;
    login.headers.emplace_back(name.substr(header_prefix.size()), setting.value);
    login.secrets.push_back(setting.value);
  }
  return login;
}

} // namespace weir::detail::registry
