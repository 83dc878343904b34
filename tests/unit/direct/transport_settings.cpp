// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"

#include <weir/runtime/direct/connection/tls_context.hpp>
#include <weir/runtime/direct/connection/transport.hpp>
#include <weir/runtime/direct/connection/transport_options.hpp>

using namespace weir;
using namespace weir::test;

BOOST_AUTO_TEST_SUITE(transport_settings)

using namespace weir::detail::direct;

namespace {

detail::settings with(property_map properties) {
  detail::settings options;
  options.properties = std::move(properties);
  return options;
}

std::string reason_for(property_map properties) {
  return find_unsupported_setting(with(std::move(properties))).value_or("");
}

} // namespace

BOOST_AUTO_TEST_CASE(the_common_properties_need_no_fallback) {
  BOOST_TEST(reason_for({{"security.protocol", "sasl_SSL"},
                         {"sasl.mechanisms", "SCRAM-SHA-512"},
                         {"sasl.username", "alice"},
                         {"sasl.password", "secret"},
                         {"ssl.ca.location", "/etc/ssl/certs"},
                         {"ssl.endpoint.identification.algorithm", "HTTPS"},
                         {"enable.ssl.certificate.verification", "T"},
                         {"api.version.request", "true"},
                         {"client.dns.lookup", "use_all_dns_ips"},
                         {"client.rack", ""},
                         {"connections.max.idle.ms", "180000"},
                         {"socket.keepalive.enable", "true"},
                         {"session.timeout.ms", "45000"}}) == "");
}

BOOST_AUTO_TEST_CASE(any_other_property_of_a_connection_is_named_without_its_value) {
  for (const std::string name :
       {"client.rack", "plugin.library.paths", "test.mock.num.brokers", "ssl.providers", "ssl.engine.location",
        "ssl.keystore.password", "ssl.of.a.later.release", "sasl.kerberos.keytab", "sasl.oauthbearer.client.secret",
        "sasl.oauthbearer.config", "https.ca.pem", "socket.max.fails", "client.dns.lookup", "client.software.name",
        "broker.version.fallback", "api.version.request.timeout.ms", "enable.ssl.certificate.verification"})
    BOOST_TEST(reason_for({{name, "hunter2"}}) == "the property " + name + " is set");
  BOOST_TEST(reason_for({{"api.version.request", "false"}}) == "the property api.version.request is false");
  BOOST_TEST(reason_for({{"ssl.ca.location", "probe"}}) == "the property ssl.ca.location is probe");
  BOOST_TEST(contains(reason_for({{"socket.timeout.ms", "0100"}}), "socket.timeout.ms")); // librdkafka reads octal.
}

BOOST_AUTO_TEST_CASE(logins_that_only_librdkafka_has_are_named) {
  const auto login = [](property_map properties) {
    properties["security.protocol"] = "SASL_PLAINTEXT";
    return reason_for(std::move(properties));
  };
  BOOST_TEST(contains(login({}), "Kerberos"));
  BOOST_TEST(contains(login({{"sasl.mechanisms", "GSSAPI"}}), "Kerberos"));
  BOOST_TEST(contains(login({{"sasl.mechanism", "AWS_MSK_IAM"}}), "sasl.mechanism is none of"));
  BOOST_TEST(contains(login({{"sasl.mechanism", "OAUTHBEARER"}, {"sasl.oauthbearer.method", "oidc"}}), "OIDC"));
  BOOST_TEST(contains(login({{"sasl.mechanism", "OAUTHBEARER"}, {"enable.sasl.oauthbearer.unsecure.jwt", "true"}}),
                      "unsecured"));
}

BOOST_AUTO_TEST_CASE(a_response_may_be_as_large_as_librdkafka_allows) {
  const auto limit = [](property_map given) {
    return must(read_transport_options(with(std::move(given)))).max_response;
  };
  BOOST_TEST(limit({}) == 100'000'000U);
  BOOST_TEST(limit({{"fetch.max.bytes", "200000000"}}) == 200'000'512U);
  BOOST_TEST(limit({{"receive.message.max.bytes", "5000"}}) == 5000U);
}

BOOST_AUTO_TEST_CASE(a_tls_property_that_cannot_be_used_is_refused_by_name) {
  for (const std::string name :
       {"ssl.cipher.suites", "ssl.curves.list", "ssl.sigalgs.list", "ssl.ca.location", "ssl.ca.pem", "ssl.crl.location",
        "ssl.certificate.location", "ssl.certificate.pem", "ssl.key.location", "ssl.key.pem"}) {
    const auto made = tls_context::make(with({{name, "hunter2"}}));
    BOOST_REQUIRE(fails_with(made, errc::invalid_option, name + " cannot be used"));
    BOOST_TEST(!contains(made.error().message, "hunter2"));
  }
}

BOOST_AUTO_TEST_CASE(sni_is_sent_for_names_and_not_for_addresses) {
  const auto context = must(tls_context::make(with({{"ssl.endpoint.identification.algorithm", "none"}})));
  const auto sni = [&](const std::string& host) -> std::string {
    const auto session = context.new_session(host);
    BOOST_REQUIRE(session);
    const auto* name = SSL_get_servername(session.get(), TLSEXT_NAMETYPE_host_name);
    return name == nullptr ? "none" : name;
  };
  BOOST_TEST(sni("broker.example") == "broker.example");
  BOOST_TEST(sni("broker.example.") == "broker.example");
  BOOST_TEST(sni("127.0.0.1") == "none");
  BOOST_TEST(sni("::1") == "none");
}

BOOST_AUTO_TEST_SUITE_END()
