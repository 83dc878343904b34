// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/token_login.hpp>

#include <weir/config/detail/properties/strings.hpp>
#include <weir/config/detail/token_source.hpp>
#include <weir/protocol/text.hpp>

#include <re2/re2.h>
#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

constexpr auto* method_property = "sasl.oauthbearer.method";
constexpr auto* endpoint_property = "sasl.oauthbearer.token.endpoint.url";

bool names_loopback(const std::string& url) {
  static const auto& form = *new RE2{R"((?i)(?:http://)?(?:localhost|127(?:\.\d+){3}|\[::1\])(?::\d+)?(?:/.*)?)"};
  return RE2::FullMatch(url, form);
}

bool asks_for_other_grant(const property_map::value_type& property) {
  const auto& [name, value] = property;
  const auto word = loading::lower_case(value);
  return !value.empty() && (name.starts_with("sasl.oauthbearer.assertion.") ||
                            (name == "sasl.oauthbearer.grant.type" && word != "client_credentials") ||
                            (name == "sasl.oauthbearer.metadata.authentication.type" && word != "none"));
}

} // namespace

token_login token_login_of(const property_map& properties) {
  const auto word = [&](const char* name) {
    const auto found = properties.find(name);
    return found == properties.end() ? "" : loading::lower_case(found->second);
  };
  const auto method = word("sasl.mechanism") == "oauthbearer" ? word(method_property) : "";
  if (method == "oidc" && has_http() && std::ranges::none_of(properties, asks_for_other_grant))
    return token_login::client_credentials;
  if (method == "aws_msk_iam")
    return token_login::amazon_msk;
  return method == "google" ? token_login::google : token_login::none;
}

std::string token_endpoint_url(const std::string& written) {
  return names_loopback(written) && !loading::lower_case(written).starts_with("http://") ? "http://" + written
                                                                                         : written;
}

namespace loading {

namespace {

/// Takes the callback classes whose work Weir does, and sets the method that they stand for.
void translate_callback_classes(draft& target) {
  for (const auto* property : {"sasl.login.callback.handler.class", "sasl.client.callback.handler.class"}) {
    const auto found = target.java_only.find(property);
    if (found == target.java_only.end())
      continue;
    const auto& given = found->second;
    const auto name = given.value.substr(given.value.rfind('.') + 1);
    if (is_among(name, {"IAMClientCallbackHandler", "IAMOAuthBearerLoginCallbackHandler"}))
      target.imply(method_property, given.with("aws_msk_iam"));
    else if (name == "GcpLoginCallbackHandler")
      target.imply(method_property, given.with("google"));
    else if (!is_among(name, {"OAuthBearerLoginCallbackHandler", "JaasClientOauthLoginCallbackHandler"}))
      continue;
    target.java_only.erase(found);
  }
}

/// Turns OIDC on if there are client credentials, or says which setting is missing.
expected<void> complete_oidc(draft& target, const client_library& library) {
  const auto* method = target.find(method_property);
  const auto* secret = target.find("sasl.oauthbearer.client.secret");
  const auto* credential = secret ? secret : target.find("sasl.oauthbearer.client.id");
  const auto* url = target.find(endpoint_property);
  if (method != nullptr && lower_case(method->value) != "oidc")
    return {};
  if (!method && !credential)
    return url ? refuse(*url, "needs sasl.oauthbearer.client.id and sasl.oauthbearer.client.secret; without those, "
                              "fetch the tokens in consumer_options::token_provider")
               : expected<void>{};
  const auto cause = credential ? *credential : *method;
  if (!library.has_oidc)
    return refuse(cause,
                  fmt::format("needs a token server, but librdkafka {} was built without OIDC; link the program with "
                              "weir::http, or fetch the tokens in consumer_options::token_provider",
                              to_string(library.version)),
                  errc::unsupported);
  target.settings[method_property] = (method ? *method : cause).with("oidc");
  if (method && token_login_of(target) == token_login::none) // librdkafka knows what its own grants need.
    return {};
  for (const auto* needed : {"sasl.oauthbearer.client.id", "sasl.oauthbearer.client.secret", endpoint_property})
    if (!target.has(needed))
      return refuse(cause, fmt::format("asks for OAuth client credentials, but {} is missing", needed));
  if (url != nullptr && lower_case(url->value).starts_with("http://") && !names_loopback(url->value))
    target.warn(*url, "has no TLS, so the client's secret crosses the network in plain text");
  return {};
}

/// Moves the properties that only Weir's own logins act on to where they belong: among the settings if such a login
/// is in use, and else among those that are ignored.
expected<void> sort_token_properties(draft& target, const client_library& library) {
  if (token_login_of(target) != token_login::none) {
    for (const auto* name :
         {"sasl.login.connect.timeout.ms", "sasl.login.read.timeout.ms", "sasl.oauthbearer.header.urlencode"})
      if (auto given = target.java_only.extract(name))
        target.settings.insert(std::move(given));
    return {};
  }
  std::vector<std::string> unused;
  for (const auto& [name, given] : target.settings)
    if (is_token_property(name) && !library.names.contains(name))
      unused.push_back(name);
  for (const auto& name : unused)
    if (const auto given = target.take(name); given && name.starts_with("https.ca.") && target.has(endpoint_property))
      return refuse(*given, "needs weir::http, or a later librdkafka than " + to_string(library.version),
                    errc::unsupported);
    else if (given)
      target.warn(*given, fmt::format("gives {}, which has no effect on this login", name));
  return {};
}

} // namespace

token_login token_login_of(const draft& target) {
  property_map properties;
  for (const auto& [name, given] : target.settings)
    if (name.starts_with("sasl."))
      properties[name] = given.value;
  return detail::token_login_of(properties);
}

expected<void> translate_token_login(draft& target, const client_library& library) {
  if (const auto* mechanism = target.find("sasl.mechanism"); mechanism && mechanism->value == "AWS_MSK_IAM") {
    // MSK takes the same signed request as a token, on the same port.
    target.settings[method_property] = mechanism->with("aws_msk_iam");
    target.settings["sasl.mechanism"].value = "OAUTHBEARER";
  }
  if (target.value_of("sasl.mechanism") == "OAUTHBEARER") {
    translate_callback_classes(target);
    if (auto completed = complete_oidc(target, library); !completed)
      return completed;
  }
  return sort_token_properties(target, library);
}

} // namespace loading

} // namespace weir::detail
