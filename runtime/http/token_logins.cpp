// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/http/token_logins.hpp>

#include <weir/config/detail/properties/strings.hpp>
#include <weir/config/detail/properties/token_login.hpp>
#include <weir/config/values.hpp>
#include <weir/runtime/http/oauth.hpp>
#include <weir/runtime/http/url.hpp>

namespace weir::detail {

namespace http {

namespace {

expected<property_map> sasl_extensions(const settings& options) {
  property_map extensions;
  for (const auto& pair : split_list(options.property("sasl.oauthbearer.extensions"))) {
    const auto separator = pair.find('=');
    if (separator == std::string::npos || separator == 0)
      return fail(errc::invalid_option, "sasl.oauthbearer.extensions must be NAME=VALUE, with commas between them");
    extensions[pair.substr(0, separator)] = pair.substr(separator + 1);
  }
  return extensions;
}

/// A company's token server often has the CA of its brokers. So unless the server has a CA of its own, the brokers'
/// trust store is tried after the system's.
std::optional<client_options> with_brokers_trust(client_options via, const settings& options) {
  const pem_source store{options.property("ssl.ca.pem"), options.property("ssl.ca.location")};
  if (!via.tls.ca.empty() || store.empty() || store.path == "probe")
    return std::nullopt;
  via.tls.ca = store;
  return via;
}

expected<token_source> make_client_credentials_source(const settings& options) {
  const client_credentials login{token_endpoint_url(options.property("sasl.oauthbearer.token.endpoint.url")),
                                 options.property("sasl.oauthbearer.client.id"),
                                 options.property("sasl.oauthbearer.client.secret"),
                                 options.property("sasl.oauthbearer.scope"),
                                 options.property("sasl.oauthbearer.audience"),
                                 loading::lower_case(options.property("sasl.oauthbearer.header.urlencode")) == "true"};
  if (const auto url = parse_url(login.endpoint); !url)
    return fail(errc::invalid_option, "sasl.oauthbearer.token.endpoint.url is refused: " + url.error().message);
  const auto extensions = sasl_extensions(options);
  const auto via = token_client_options(options);
  if (!extensions || !via)
    return fail(extensions ? via.error() : extensions.error());
  return [login, extensions = *extensions, first = *via,
          second = with_brokers_trust(*via, options)](const std::stop_token& stop) {
    const auto ask = [&](const client_options& chosen) {
      client once{chosen}; // A connection would not last until the next token is due.
      return request_token(once, login, stop);
    };
    auto token = ask(first);
    if (!token && token.error().code == errc::tls_failed && second)
      token = ask(*second);
    if (token)
      token->extensions = extensions;
    else if (token.error().code == errc::tls_failed)
      token.error().message += "; https.ca.location names the token server's CA";
    return token;
  };
}

expected<token_source> make_http_source(const settings& options) {
  return token_login_of(options.properties) == token_login::google ? make_google_source(options)
                                                                   : make_client_credentials_source(options);
}

} // namespace

expected<client_options> token_client_options(const settings& options) {
  client_options via;
  for (const auto& [name, timeout] : {std::pair{"sasl.login.connect.timeout.ms", &via.connect_timeout},
                                      {"sasl.login.read.timeout.ms", &via.timeout}}) {
    const auto count = options.properties.contains(name) ? parse_integer(options.property(name)).value_or(0) : 10'000;
    if (count < 1 || count > 3'600'000)
      return fail(errc::invalid_option, std::string{name} + " must be a whole number from 1 to 3600000");
    *timeout = std::chrono::milliseconds{count};
  }
  via.timeout += via.connect_timeout;
  sourced_map https;
  for (const auto& [name, value] : options.properties)
    if (name.starts_with("https."))
      https[name] = {value, "sasl.jaas.config"};
  return read_tls_options(https, "https.").map([&](tls_options tls) {
    const pem_source named{options.property("https.ca.pem"), options.property("https.ca.location")};
    via.tls = std::move(tls);
    if (!named.empty() && named.path != "probe")
      via.tls.ca = named;
    return via;
  });
}

std::string environment_variable(const char* name) {
  const auto* value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): Weir never changes the environment.
  return value ? value : "";
}

} // namespace http

const token_source_maker weir_http_tokens = http::make_http_source;

} // namespace weir::detail
