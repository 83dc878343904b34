// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/oauth.hpp>

#include <weir/config/detail/properties/strings.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail::loading {

namespace {

expected<std::string> join_pairs(const property_map& pairs, std::string_view separator) {
  std::vector<std::string> items;
  for (const auto& [name, value] : pairs) {
    if (holds(name, separator) || holds(value, separator))
      return fail(errc::unsupported,
                  fmt::format("has a claim or an extension with '{}' in it, which librdkafka cannot take", separator));
    items.push_back(fmt::format("{}={}", name, value));
  }
  return fmt::format("{}", fmt::join(items, separator));
}

/// The first character of Java's list is its delimiter.
std::string comma_list(const std::string& list) {
  if (list.empty())
    return list;
  auto items = list.substr(1);
  std::ranges::replace(items, list.front(), ',');
  return items;
}

expected<void> translate_unsecured(login_options& options) {
  login_options token{options.take_all("unsecuredLogin")};
  if (token.unused.empty())
    return {};
  const auto principal_claim = token.take("PrincipalClaimName").value_or("sub");
  const auto scope_claim = token.take("ScopeClaimName").value_or("scope");
  token.rename("StringClaim_" + principal_claim, "principal");
  if (!token.translated.contains("principal"))
    return fail(errc::invalid_option, "names no principal for its unsecured token; add unsecuredLoginStringClaim_sub");
  if (principal_claim != "sub")
    token.translated["principalClaimName"] = principal_claim;
  if (scope_claim != "scope")
    token.translated["scopeClaimName"] = scope_claim;
  token.rename("StringClaim_" + scope_claim, "scope");
  if (const auto scopes = token.take("ListClaim_" + scope_claim))
    token.translated["scope"] = comma_list(*scopes);
  token.rename("LifetimeSeconds", "lifeSeconds");
  for (const auto& [name, value] : token.take_all("Extension_"))
    token.translated["extension_" + name] = value;
  options.unused.merge(token.unused);
  options.translated["enable.sasl.oauthbearer.unsecure.jwt"] = "true";
  return join_pairs(token.translated, " ").map([&](std::string config) {
    options.translated["sasl.oauthbearer.config"] = std::move(config);
  });
}

} // namespace

expected<void> translate_oauth(login_options& options) {
  if (auto done = translate_unsecured(options); !done || !options.translated.empty())
    return done;
  // Kafka's names, then those of Strimzi's callback handler.
  for (const auto& [option, property] : {std::pair{"clientId", "client.id"},
                                         {"clientSecret", "client.secret"},
                                         {"scope", "scope"},
                                         {"oauth.client.id", "client.id"},
                                         {"oauth.client.secret", "client.secret"},
                                         {"oauth.scope", "scope"},
                                         {"oauth.token.endpoint.uri", "token.endpoint.url"}})
    options.rename(option, std::string{"sasl.oauthbearer."} + property);
  const auto extensions = options.take_all("extension_");
  if (extensions.empty())
    return {};
  return join_pairs(extensions, ",").map([&](std::string list) {
    options.translated["sasl.oauthbearer.extensions"] = std::move(list);
  });
}

expected<void> complete_oidc(draft& target, const client_library& library) {
  const auto* secret = target.find("sasl.oauthbearer.client.secret");
  const auto* credential = secret ? secret : target.find("sasl.oauthbearer.client.id");
  if (target.value_of("sasl.mechanism") != "OAUTHBEARER")
    return {};
  if (credential == nullptr) {
    const auto* url = target.find("sasl.oauthbearer.token.endpoint.url");
    if (url == nullptr || lower_case(target.value_of("sasl.oauthbearer.method")) == "oidc")
      return {};
    return refuse(*url, "needs sasl.oauthbearer.client.id and sasl.oauthbearer.client.secret; without those, fetch "
                        "the tokens in consumer_options::token_provider");
  }
  if (!library.has_oidc)
    return refuse(
        *credential,
        fmt::format("gives OAuth client credentials, but librdkafka {} was built without OIDC; use a build with "
                    "libcurl, or fetch the tokens in consumer_options::token_provider",
                    to_string(library.version)),
        errc::unsupported);
  if (target.has("sasl.oauthbearer.method")) // The settings are librdkafka's own, and it knows what each grant needs.
    return {};
  for (const auto* needed :
       {"sasl.oauthbearer.client.id", "sasl.oauthbearer.client.secret", "sasl.oauthbearer.token.endpoint.url"})
    if (!target.has(needed))
      return refuse(*credential, fmt::format("gives OAuth client credentials, but {} is missing", needed));
  target.imply("sasl.oauthbearer.method", credential->with("oidc"));
  return {};
}

} // namespace weir::detail::loading
