// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/strings.hpp>
#include <weir/config/detail/properties/token_login.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/direct/connection/transport.hpp>
#include <weir/runtime/direct/connection/transport_options.hpp>

namespace weir::detail::direct {

namespace {

/// A property that begins with one of these bears on connections or their security. It is unsupported unless it is
/// listed below, so that a property of a later librdkafka is never ignored.
constexpr auto connection_prefixes = std::to_array<std::string_view>(
    {"api.version.", "broker.", "client.", "connections.", "enable.sasl.", "enable.ssl.", "enable_sasl", "https.",
     "plugin.", "sasl", "security.", "socket", "ssl", "test."});

/// These are honoured with any value.
constexpr auto honoured_texts = std::to_array<std::string_view>(
    {"client.id", "sasl.mechanism", "sasl.mechanisms", "sasl.password", "sasl.username", "ssl.ca.pem",
     "ssl.certificate.location", "ssl.certificate.pem", "ssl.cipher.suites", "ssl.crl.location", "ssl.curves.list",
     "ssl.key.location", "ssl.key.password", "ssl.key.pem", "ssl.sigalgs.list"});

/// `broker.address.ttl` bounds the age of a cached address, and no address is cached.
constexpr auto honoured_numbers = std::to_array<std::string_view>(
    {"broker.address.ttl", "connections.max.idle.ms", "receive.message.max.bytes", "socket.connection.setup.timeout.ms",
     "socket.receive.buffer.bytes", "socket.send.buffer.bytes", "socket.timeout.ms"});

constexpr auto honoured_switches = std::to_array<std::string_view>(
    {"enable.ssl.certificate.verification", "socket.keepalive.enable", "socket.nagle.disable"});

/// These are honoured only with these values, in any letter case.
constexpr auto honoured_choices = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"broker.address.family", "any"},
    {"broker.address.family", "v4"},
    {"broker.address.family", "v6"},
    {"client.dns.lookup", "use_all_dns_ips"},
    {"sasl.oauthbearer.method", "default"},
    {"security.protocol", "plaintext"},
    {"security.protocol", "sasl_plaintext"},
    {"security.protocol", "sasl_ssl"},
    {"security.protocol", "ssl"},
    {"socket.max.fails", "1"},
    {"ssl.endpoint.identification.algorithm", "https"},
    {"ssl.endpoint.identification.algorithm", "none"},
    {"test.mock.num.brokers", "0"},
});

/// librdkafka also takes octal and hexadecimal numbers.
bool is_plain_decimal(const std::string& value) {
  const auto number = parse_integer(value);
  return number && *number >= 0 && std::to_string(*number) == value;
}

bool is_honoured(const std::string& name, const std::string& value) {
  using loading::is_among;
  if (is_among(name, honoured_numbers))
    return is_plain_decimal(value);
  if (is_among(name, honoured_switches))
    return parse_switch_property(value).has_value();
  if (name == "api.version.request")
    return parse_switch_property(value) == true;
  if (name == "enable.sasl.oauthbearer.unsecure.jwt")
    return parse_switch_property(value) == false;
  if (name == "ssl.ca.location")
    return value != "probe";
  const auto word = loading::lower_case(value);
  return is_among(name, honoured_texts) ||
         std::ranges::any_of(honoured_choices,
                             [&](const auto& choice) { return choice.first == name && choice.second == word; }) ||
         std::ranges::none_of(connection_prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

std::optional<std::string> find_unsupported_login(const settings& options) {
  const auto mechanism = sasl_mechanism_of(options);
  if (mechanism == "GSSAPI")
    return "the login uses Kerberos (sasl.mechanism is GSSAPI)";
  if (mechanism == "OAUTHBEARER" && !options.token_provider)
    return parse_switch_property(options.property("enable.sasl.oauthbearer.unsecure.jwt")) == true
               ? "librdkafka makes the login's unsecured tokens (enable.sasl.oauthbearer.unsecure.jwt is true)"
               : "librdkafka gets the login's tokens by OIDC (sasl.oauthbearer.method), as the program lacks "
                 "weir::http or the grant is not client credentials";
  if (!loading::is_among(mechanism, {"", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"}))
    return "the property sasl.mechanism is none of PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 and OAUTHBEARER";
  return std::nullopt;
}

} // namespace

std::optional<std::string> find_unsupported_setting(const settings& options) {
  if (auto login = find_unsupported_login(options))
    return login;
  for (const auto& [name, value] : options.properties) {
    if (value.empty() || is_honoured(name, value) || (options.token_provider && is_token_property(name)))
      continue;
    if (name == "api.version.request")
      return "the property api.version.request is false";
    if (name == "ssl.ca.location")
      return "the property ssl.ca.location is probe";
    return "the property " + printable(name) + " is set";
  }
  return std::nullopt;
}

} // namespace weir::detail::direct
