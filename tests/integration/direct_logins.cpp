// SPDX-License-Identifier: Apache-2.0
// The direct fetcher's TLS and logins, against the secure Kafka. No other client of Weir's takes part.
#include "support/broker.hpp"
#include "support/certificates.hpp"
#include "support/process.hpp"
#include "support/wait.hpp"

#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/direct/make_fetcher.hpp>

#include <openssl/pem.h>

using namespace weir;
using namespace weir::test;

BOOST_AUTO_TEST_SUITE(direct_logins)

namespace {

using detail::kafka::destroyer;

/// Large enough that a response has many TLS records.
const std::string login_value(10'000, 'v');
constexpr std::int64_t login_records = 300;

/// Writes a list of the broker's CA that revokes the first certificate in the file `revoked`.
void write_revocation_list(const std::string& path, const std::string& revoked) {
  using bio_ptr = std::unique_ptr<BIO, destroyer<BIO_free>>;
  const auto open = [](const std::string& name) { return bio_ptr{BIO_new_file(cert_file(name).c_str(), "r")}; };
  const std::unique_ptr<X509, destroyer<X509_free>> leaf{
      PEM_read_bio_X509(open(revoked).get(), nullptr, nullptr, nullptr)};
  const std::unique_ptr<EVP_PKEY, destroyer<EVP_PKEY_free>> signer{
      PEM_read_bio_PrivateKey(open("intermediate.key").get(), nullptr, nullptr, nullptr)};
  BOOST_REQUIRE(leaf && signer);
  const std::unique_ptr<X509_CRL, destroyer<X509_CRL_free>> list{X509_CRL_new()};
  X509_CRL_set_issuer_name(list.get(), X509_get_issuer_name(leaf.get()));
  X509_CRL_set1_lastUpdate(list.get(), X509_get0_notBefore(leaf.get()));
  auto* const entry = X509_REVOKED_new();
  X509_REVOKED_set_serialNumber(entry, X509_get_serialNumber(leaf.get()));
  X509_REVOKED_set_revocationDate(entry, X509_getm_notBefore(leaf.get()));
  X509_CRL_add0_revoked(list.get(), entry);
  BOOST_REQUIRE(X509_CRL_sign(list.get(), signer.get(), EVP_sha256()) > 0 &&
                PEM_write_bio_X509_CRL(bio_ptr{BIO_new_file(path.c_str(), "w")}.get(), list.get()) == 1);
}

struct login_fixture {
  login_fixture() { kafka.fill(source.topic, 1, login_records, login_value); }

  /// Trusts the secure Kafka's CA, unless `properties` name a trust store.
  expected<void> open(const std::string& port, property_map properties) {
    const auto address = address_in("-secure", "broker-1/" + port);
    properties.try_emplace("security.protocol", port == "sasl" ? "SASL_SSL" : "SSL");
    if (!properties.contains("ssl.ca.pem") && !properties.contains("ssl.truststore.location"))
      properties.try_emplace("ssl.ca.location", cert_file("ca.pem"));
    consumer_options options;
    options.brokers = host + address.substr(address.find(':'));
    options.topics = {source.topic};
    options.fetcher = weir::fetcher::direct;
    options.properties = std::move(properties);
    options.token_provider = tokens;
    return detail::make_fetcher(must(detail::settle_options(options)), {64U << 20U, 1000, 1U << 20U, 16U << 20U},
                                std::make_shared<detail::waker>())
        .map([this](auto made) {
          client = std::move(made);
          restart();
        });
  }

  void restart() {
    client->stop(source);
    client->start(source, offset{0});
    seen = 0;
  }

  /// Checks the records that have arrived, and says whether they all have, or there is a problem.
  bool has_outcome() {
    for (const auto& next : client->take(0, {}))
      for (auto rest = next.records.bytes(); !rest.empty(); ++seen) {
        const auto record = detail::record_block::read(rest);
        BOOST_REQUIRE(record.offset == offset{seen} && record.value == login_value);
      }
    problem = client->connection_problem();
    return seen == login_records || !problem.empty();
  }

  /// Reads the whole topic. Gives an empty text, or what prevents that.
  std::string outcome(const std::string& port, property_map properties = {}) {
    must(open(port, std::move(properties)));
    AWAIT(has_outcome());
    return problem;
  }

  static property_map password(const std::string& mechanism, const std::string& secret) {
    return {{"sasl.mechanism", mechanism}, {"sasl.username", "alice"}, {"sasl.password", secret}};
  }

  broker kafka{{{"bootstrap.servers", address_in("-secure")}}};
  topic_partition source{kafka.create_topic(1), 0};
  std::string host = "127.0.0.1";
  const property_map oauth{{"sasl.mechanism", "OAUTHBEARER"}};
  token_provider tokens;
  std::unique_ptr<detail::kafka::fetcher> client;
  std::int64_t seen = 0;
  std::string problem;
};

} // namespace

BOOST_FIXTURE_TEST_CASE(tls_trusts_a_file_a_folder_inline_pem_a_java_store_or_an_intermediate, login_fixture) {
  BOOST_TEST(outcome("tls") == "");
  BOOST_TEST(outcome("tls", {{"ssl.ca.pem", read_file(cert_file("ca.pem"))}}) == "");
  BOOST_TEST(outcome("tls", {{"ssl.ca.location", cert_file("intermediate.pem")}}) == "");
  BOOST_TEST(outcome("tls", {{"ssl.truststore.location", cert_file("truststore.p12")},
                             {"ssl.truststore.password", "store-secret"}}) == "");
  const scratch_dir folder;
  const auto hash = run({"/usr/bin/env", "openssl", "x509", "-hash", "-noout", "-in", cert_file("ca.pem")}).output;
  folder.write(hash.substr(0, 8) + ".0", read_file(cert_file("ca.pem")));
  BOOST_TEST(outcome("tls", {{"ssl.ca.location", folder.path()}}) == "");
}

BOOST_FIXTURE_TEST_CASE(a_wrong_ca_or_host_name_is_refused_unless_that_check_is_off, login_fixture) {
  const property_map::value_type other_ca{"ssl.ca.location", cert_file("other-ca.pem")};
  BOOST_TEST(contains(outcome("tls", {other_ca}), "the CA that signed it is not trusted"));
  BOOST_TEST(contains(outcome("tls", {{"ssl.ca.location", cert_file("stranger.crt")}}), "is not trusted"));
  BOOST_TEST(outcome("tls", {other_ca, {"enable.ssl.certificate.verification", "false"}}) == "");
  host = "localhost";
  BOOST_TEST(contains(outcome("tls"), "it is for another host name"));
  BOOST_TEST(outcome("tls", {{"ssl.endpoint.identification.algorithm", "none"}}) == "");
  host = "[::ffff:127.0.0.1]"; // The same socket, under an address that the certificate does not list.
  BOOST_TEST(contains(outcome("tls"), "IP address mismatch"));
}

BOOST_FIXTURE_TEST_CASE(a_revocation_list_and_the_lists_of_algorithms_are_obeyed, login_fixture) {
  const scratch_dir files;
  const auto list = files.file("crl.pem");
  write_revocation_list(list, "client.crt");
  BOOST_TEST(outcome("tls", {{"ssl.crl.location", list}}) == "");
  write_revocation_list(list, "broker.pem");
  BOOST_TEST(contains(outcome("tls", {{"ssl.crl.location", list}}), "certificate revoked"));
  BOOST_TEST(outcome("tls", {{"ssl.cipher.suites", "ECDHE+AESGCM"}, {"ssl.curves.list", "P-384"}}) == "");
  BOOST_TEST(contains(outcome("tls", {{"ssl.sigalgs.list", "ed448"}}), "TLS failed"));
}

BOOST_FIXTURE_TEST_CASE(mutual_tls_sends_the_whole_chain_from_files_inline_pem_or_a_java_store, login_fixture) {
  BOOST_TEST(outcome("mtls", {{"ssl.key.location", cert_file("client.key")},
                              {"ssl.certificate.location", cert_file("client.crt")}}) == "");
  BOOST_TEST(outcome("mtls", {{"ssl.key.pem", read_file(cert_file("client.key"))},
                              {"ssl.certificate.pem", read_file(cert_file("client.crt"))}}) == "");
  BOOST_TEST(
      outcome("mtls", {{"ssl.keystore.location", cert_file("client.pem")}, {"ssl.key.password", "key-secret"}}) == "");
  BOOST_TEST(outcome("mtls", {{"ssl.keystore.location", cert_file("client.p12")},
                              {"ssl.keystore.password", "store-secret"}}) == "");
}

BOOST_FIXTURE_TEST_CASE(a_missing_foreign_or_locked_client_key_is_named, login_fixture) {
  BOOST_TEST(contains(outcome("mtls"), "wants a client certificate"));
  BOOST_TEST(contains(outcome("mtls", {{"ssl.key.location", cert_file("stranger.key")},
                                       {"ssl.certificate.location", cert_file("stranger.crt")}}),
                      "wants a client certificate"));
  BOOST_TEST(fails_with(open("mtls", {{"ssl.keystore.location", cert_file("client.pem")}}), errc::invalid_option,
                        "ssl.key.password"));
  BOOST_TEST(fails_with(open("mtls", {{"ssl.key.location", cert_file("client2.key")},
                                      {"ssl.certificate.location", cert_file("client.crt")}}),
                        errc::invalid_option, "not the certificate's"));
}

BOOST_FIXTURE_TEST_CASE(a_port_of_another_protocol_is_named, login_fixture) {
  BOOST_TEST(contains(outcome("tls", {{"security.protocol", "PLAINTEXT"}}), "another security.protocol"));
  BOOST_TEST(contains(outcome("address"), "another security.protocol"));
  auto login = password("PLAIN", "alice-secret");
  login["security.protocol"] = "SASL_SSL";
  BOOST_TEST(contains(outcome("tls", login), "another security.protocol"));
}

BOOST_FIXTURE_TEST_CASE(a_password_logs_in_and_a_wrong_one_is_named_but_not_shown, login_fixture) {
  for (const auto* mechanism : {"PLAIN", "SCRAM-SHA-256", "scram-sha-512"}) {
    BOOST_TEST(outcome("sasl", password(mechanism, "alice-secret")) == "");
    BOOST_TEST(contains(outcome("sasl", password(mechanism, "hunter2")), "the user name or password is wrong"));
    BOOST_TEST(!contains(problem, "hunter2"));
    BOOST_TEST(!contains(problem, "librdkafka"));
  }
}

BOOST_FIXTURE_TEST_CASE(a_bad_token_or_a_provider_that_fails_is_named, login_fixture) {
  tokens = [] {
    return oauth_token{"hunter2", std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()) + 1h};
  };
  BOOST_TEST(contains(outcome("sasl", oauth), "login failed"));
  BOOST_TEST(contains(problem, "invalid_token"));
  BOOST_TEST(!contains(problem, "hunter2"));
  tokens = []() -> oauth_token { throw std::runtime_error{"no vault"}; };
  BOOST_TEST(contains(outcome("sasl", oauth), "the token provider failed: no vault"));
}

// A session ends with its token. A request after that makes the broker close the connection, and the fetcher would
// hide that by connecting again, so the test watches the connections too.
BOOST_FIXTURE_TEST_CASE(reading_under_load_outlasts_sessions_of_two_seconds, login_fixture) {
  using namespace std::chrono;
  const auto issued = std::make_shared<std::atomic<int>>();
  tokens = [issued] {
    ++*issued;
    const auto expires = round<seconds>(system_clock::now()) + 2s;
    return oauth_token{unsecured_token("alice", expires), expires, "alice", {{"traceId", "7"}}};
  };
  BOOST_REQUIRE_EQUAL(outcome("sasl", oauth), "");
  const auto connections = [this] {
    consumer_status status;
    client->add_figures(status);
    return status.gauges.connections;
  };
  const auto at_first = connections();
  auto fewest = at_first;
  AWAIT([&] {
    fewest = std::min(fewest, connections());
    if (has_outcome() && problem.empty())
      restart();
    return *issued > 3 || !problem.empty();
  }());
  AWAIT(has_outcome());
  BOOST_TEST(problem == "");
  BOOST_TEST(fewest == at_first);
}

BOOST_AUTO_TEST_SUITE_END()
