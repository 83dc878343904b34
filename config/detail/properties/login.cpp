// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/login.hpp>

#include <weir/config/detail/properties/jaas.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/config/detail/properties/token_login.hpp>
#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

#include <array>

namespace weir::detail::loading {

namespace {

/// The options of a login module that are not translated yet, and the settings that the others have become.
struct login_options {
  property_map unused;
  property_map translated{};

  std::optional<std::string> take(const std::string& option) {
    auto node = unused.extract(option);
    return node ? std::optional{std::move(node.mapped())} : std::nullopt;
  }

  void rename(const std::string& option, const std::string& property) {
    if (auto value = take(option))
      translated[property] = std::move(*value);
  }

  /// Takes the options that start with `prefix`, by the rest of their names.
  property_map take_all(const std::string& prefix) {
    property_map found;
    for (auto at = unused.lower_bound(prefix); at != unused.end() && at->first.starts_with(prefix);
         at = unused.erase(at))
      found[at->first.substr(prefix.size())] = at->second;
    return found;
  }
};

expected<std::string> join_pairs(const property_map& pairs, std::string_view separator) {
  std::vector<std::string> items;
  for (const auto& [name, value] : pairs) {
    if (boost::contains(name, separator) || boost::contains(value, separator))
      return fail(errc::unsupported,
                  fmt::format("has a claim or an extension with '{}' in it, which librdkafka cannot take", separator));
    items.push_back(fmt::format("{}={}", name, value));
  }
  return fmt::format("{}", fmt::join(items, separator));
}

/// Turns one of Java's lists, whose first character is its delimiter, into a list with commas.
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

/// Translates the options of Amazon's callback handlers, which may stand in either of two modules.
expected<void> translate_iam(login_options& options) {
  for (const auto& [option, property] : {std::pair{"awsProfileName", "profile"},
                                         {"awsRoleArn", "role.arn"},
                                         {"awsRoleSessionName", "role.session.name"},
                                         {"awsRoleExternalId", "role.external.id"},
                                         {"awsRoleAccessKeyId", "access.key.id"},
                                         {"awsRoleSecretAccessKey", "secret.access.key"},
                                         {"awsRoleSessionToken", "session.token"},
                                         {"awsStsRegion", "sts.region"}})
    options.rename(option, std::string{"sasl.aws."} + property);
  return {};
}

/// Translates the options of `OAuthBearerLoginModule`. The caller puts the property's name before an error.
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
                                         {"oauth.audience", "audience"},
                                         {"oauth.token.endpoint.uri", "token.endpoint.url"}})
    options.rename(option, std::string{"sasl.oauthbearer."} + property);
  // These are for the connection to the token server. Only known names are taken, as others may be parts of a secret.
  for (const std::string prefix : {"", "oauth."})
    for (const std::string name : {"ssl.endpoint.identification.algorithm", "ssl.key.password", "ssl.keystore.location",
                                   "ssl.keystore.password", "ssl.keystore.type", "ssl.truststore.certificates",
                                   "ssl.truststore.location", "ssl.truststore.password", "ssl.truststore.type"})
      options.rename(prefix + name, "https." + name);
  const auto extensions = options.take_all("extension_");
  if (auto done = translate_iam(options); !done || extensions.empty())
    return done;
  return join_pairs(extensions, ",").map([&](std::string list) {
    options.translated["sasl.oauthbearer.extensions"] = std::move(list);
  });
}

expected<void> translate_password(login_options& options) {
  if (lower_case(options.take("tokenauth").value_or("")) == "true")
    return fail(errc::unsupported, "asks for a delegation token, which librdkafka cannot log in with");
  options.rename("username", "sasl.username");
  options.rename("password", "sasl.password");
  return {};
}

expected<void> translate_kerberos(login_options& options) {
  options.rename("principal", "sasl.kerberos.principal");
  options.rename("serviceName", "sasl.kerberos.service.name");
  const auto keytab = options.take("keyTab");
  if (lower_case(options.take("useKeyTab").value_or("")) != "false" && keytab)
    options.translated["sasl.kerberos.keytab"] = *keytab;
  std::erase_if(options.unused, [](const auto& option) {
    return is_among(option.first, {"client", "debug", "doNotPrompt", "isInitiator", "refreshKrb5Config", "renewTGT",
                                   "renewTicket", "storeKey", "useTicketCache"});
  });
  return {};
}

constexpr auto password_mechanisms = std::to_array<std::string_view>({"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"});

/// One of the JAAS login modules that Java's clients name, and how its options are translated.
struct login_module {
  std::string_view name;
  std::string_view implied; ///< The mechanism if none is set.
  expected<void> (*translate)(login_options&);

  [[nodiscard]] bool takes_password() const { return translate == translate_password; }

  [[nodiscard]] bool fits(std::string_view mechanism) const {
    return takes_password() ? is_among(mechanism, password_mechanisms) : mechanism == implied;
  }
};

constexpr auto login_modules = std::to_array<login_module>({
    {"PlainLoginModule", "PLAIN", translate_password},
    {"ScramLoginModule", "", translate_password},
    {"Krb5LoginModule", "GSSAPI", translate_kerberos},
    {"OAuthBearerLoginModule", "OAUTHBEARER", translate_oauth},
    {"IAMLoginModule", "AWS_MSK_IAM", translate_iam},
});

expected<void> apply_options(const login_module& module, login_options options, const setting& jaas, draft& target) {
  if (const auto done = module.translate(options); !done)
    return refuse(jaas, done.error().message, done.error().code);
  for (const auto& [name, value] : options.translated) {
    if (value.find('\0') != std::string::npos)
      return refuse(jaas, "holds a zero byte, which librdkafka cannot take");
    if (auto offered = target.offer(name, jaas.with(value)); !offered)
      return offered;
  }
  if (!options.unused.empty()) // Their names stay hidden: a misplaced quote makes them parts of a password.
    target.warn(
        jaas, fmt::format("has {} option(s) that librdkafka has no use for; they are ignored", options.unused.size()));
  return {};
}

expected<void> complete_login(const login_module& module, const setting& jaas, draft& target) {
  if (module.implied.empty() && !target.has("sasl.mechanism"))
    return refuse(jaas, "is for SCRAM; set sasl.mechanism to SCRAM-SHA-256 or SCRAM-SHA-512");
  target.imply("sasl.mechanism", jaas.with(std::string{module.implied}));
  for (const std::string part : {"username", "password"})
    if (module.takes_password() && !target.has("sasl." + part))
      return refuse(jaas, fmt::format("has no {0}; add it there, or as sasl.{0}", part));
  // Without a keytab the ticket comes from the cache, and librdkafka's own kinit could only fail.
  if (module.implied == "GSSAPI" && !target.has("sasl.kerberos.keytab") && !target.has("sasl.kerberos.kinit.cmd"))
    target.imply("sasl.kerberos.min.time.before.relogin", jaas.with("0"));
  if (!target.value_of("security.protocol").starts_with("SASL_"))
    target.warn(jaas, "has no effect unless security.protocol is SASL_SSL or SASL_PLAINTEXT");
  return {};
}

expected<void> translate_jaas(const setting& jaas, draft& target, expander& references) {
  auto parsed = parse_jaas(jaas.value);
  if (!parsed)
    return refuse(jaas, "is malformed: " + parsed.error().message);
  const auto* module =
      std::ranges::find(login_modules, parsed->module.substr(parsed->module.rfind('.') + 1), &login_module::name);
  if (module == login_modules.end())
    return refuse(jaas, "names an unknown login module; use PlainLoginModule, ScramLoginModule, Krb5LoginModule, "
                        "OAuthBearerLoginModule or IAMLoginModule");
  if (const auto* mechanism = target.find("sasl.mechanism"); mechanism && !module->fits(mechanism->value)) {
    const auto mismatch =
        fmt::format("is for {}, which does not fit sasl.mechanism ({})", module->name, printable(mechanism->origin));
    if (mechanism->rank >= jaas.rank)
      return refuse(jaas, mismatch);
    target.warn(jaas, mismatch + "; it is ignored");
    return {};
  }
  for (auto& [name, value] : parsed->options) {
    auto expanded = jaas.expands ? references.expand(value) : value;
    if (!expanded)
      return refuse(jaas, "cannot be expanded: " + expanded.error().message);
    value = std::move(*expanded);
  }
  return apply_options(*module, {std::move(parsed->options)}, jaas, target).and_then([&] {
    return complete_login(*module, jaas, target);
  });
}

} // namespace

expected<void> translate_login(draft& target, expander& references, const client_library& library) {
  if (const auto* mechanism = target.find("sasl.mechanism");
      mechanism &&
      std::ranges::none_of(login_modules, [&](const auto& module) { return module.fits(mechanism->value); }))
    return refuse(*mechanism, "must be PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, GSSAPI, OAUTHBEARER or AWS_MSK_IAM");
  if (const auto jaas = target.take("sasl.jaas.config"))
    if (auto done = translate_jaas(*jaas, target, references); !done)
      return done;
  if (const auto* password = target.find("sasl.password"); password && password->value.find_first_of(" \t\r\n") == 0)
    target.warn(*password, "gives a password whose leading blanks librdkafka drops");
  return translate_token_login(target, library);
}

} // namespace weir::detail::loading
