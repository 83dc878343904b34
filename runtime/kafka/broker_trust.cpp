// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/broker_trust.hpp>

#include <weir/config/detail/properties/strings.hpp>
#include <weir/config/values.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/kafka/library.hpp>
#include <weir/runtime/kafka/trust_anchors.hpp>
#include <weir/runtime/network/address.hpp>

#include <spdlog/fmt/fmt.h>

#include <set>

namespace weir::detail {

namespace {

/// Kerberos gives a server only a ticket that is made for it.
bool sends_secret(const settings& client) {
  const auto mechanism = client.property("sasl.mechanism");
  return client.property("security.protocol").starts_with("SASL") && !mechanism.empty() && mechanism != "GSSAPI";
}

bool verifies_brokers(const settings& client) {
  const auto is_on = [&client](const char* name, std::initializer_list<std::string_view> values) {
    return !client.properties.contains(name) || loading::is_among(loading::lower_case(client.property(name)), values);
  };
  return client.property("security.protocol") == "SASL_SSL" &&
         is_on("enable.ssl.certificate.verification", {"true", "t", "1"}) &&
         is_on("ssl.endpoint.identification.algorithm", {"https"}) && kafka::trusts_only_private_cas(client.properties);
}

std::string canonical_broker(const std::string& address) {
  const auto scheme = address.find("://");
  const auto parsed = parse_address(scheme == std::string::npos ? address : address.substr(scheme + 3), 9092);
  return parsed ? fmt::format("{}:{}", loading::lower_case(parsed->host), parsed->port) : address;
}

/// What the files say at present, whatever overrides them.
std::string brokers_in_files(property_sources sources) {
  sources.options.erase("bootstrap.servers");
  for (const auto* name : {"bootstrap.servers", "metadata.broker.list"})
    sources.properties.erase(name);
  for (const auto role : {client_role::consumer, client_role::producer})
    if (const auto loaded = load_properties(sources, role, kafka::loaded_library()))
      if (const auto found = loaded->kafka.find("bootstrap.servers"); found != loaded->kafka.end())
        return found->second.value;
  return {};
}

} // namespace

expected<void> check_login_targets(const settings& present, const std::string& brokers) {
  if (!sends_secret(present) || verifies_brokers(present))
    return {};
  const auto configured = present.loaded.kafka.find("bootstrap.servers");
  std::set<std::string> trusted;
  for (const auto& list : {present.bootstrap(), brokers_in_files(present.sources),
                           configured == present.loaded.kafka.end() ? std::string{} : configured->second.value})
    for (const auto& address : split_list(list))
      trusted.insert(canonical_broker(address));
  for (const auto& address : split_list(brokers))
    if (!trusted.contains(canonical_broker(address)))
      return fail(errc::invalid_command,
                  fmt::format("{} would get the password or token, but it is no known broker, and no private CA "
                              "verifies it; add it to bootstrap.servers in the properties file or the secrets "
                              "directory and send the command again, or restart with the new brokers",
                              printable(address.substr(0, 300))));
  return {};
}

} // namespace weir::detail
