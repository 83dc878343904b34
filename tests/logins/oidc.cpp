// SPDX-License-Identifier: Apache-2.0
// Client credentials, with Kafka's own validator of signed tokens and a mock token server.
#include "login_fixture.hpp"
#include "unit/properties/workspace.hpp"

#include <weir/config/detail/properties/pem.hpp>
#include <weir/config/detail/properties/token_login.hpp>
#include <weir/protocol/detail/base64.hpp>

using namespace weir;
using namespace weir::test;

namespace {

std::string issuer_signature(const std::string& text) {
  using detail::loading::owned;
  const owned<BIO, BIO_free> file{BIO_new_file(login_file("certs/issuer.key").c_str(), "r")};
  const detail::loading::key_ptr key{PEM_read_bio_PrivateKey(file.get(), nullptr, nullptr, nullptr)};
  const owned<EVP_MD_CTX, EVP_MD_CTX_free> signer{EVP_MD_CTX_new()};
  std::vector<unsigned char> signature(static_cast<std::size_t>(EVP_PKEY_get_size(key.get())));
  auto size = signature.size();
  EVP_DigestSignInit(signer.get(), nullptr, EVP_sha256(), nullptr, key.get());
  EVP_DigestSign(signer.get(), signature.data(), &size, reinterpret_cast<const unsigned char*>(text.data()),
                 text.size());
  return detail::to_base64url(std::string{signature.begin(), signature.end()});
}

/// Knows each client whose secret is `ID-secret`. The scope becomes the audience.
http_server::handler token_issuer(std::chrono::seconds life) {
  return [life](const http_call& call) -> http_reply {
    const auto login = detail::from_base64(call.header("authorization").substr(6)).value_or("");
    const auto client = login.substr(0, login.find(':'));
    if (login != client + ':' + client + "-secret" || call.field("grant_type") != "client_credentials")
      return {401, R"({"error":"invalid_client"})"};
    const auto scope = call.field("scope");
    const nlohmann::json claims{{"iss", "https://issuer.test"},
                                {"sub", client},
                                {"aud", scope.empty() ? "kafka" : scope},
                                {"iat", seconds_from_now(-1s)},
                                {"exp", seconds_from_now(life)}};
    const auto text =
        detail::to_base64url(R"({"alg":"RS256","kid":"issuer"})") + '.' + detail::to_base64url(claims.dump());
    return {200, nlohmann::json{{"access_token", text + '.' + issuer_signature(text)}}.dump()};
  };
}

struct oidc_fixture : login_fixture {
  /// The file of Kafka's and Confluent's guides.
  void use_java(const std::string& jaas_options, const std::string& more = "") {
    use("oidc",
        "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url=" + issuer.url() +
            "/token\nsasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer."
            "OAuthBearerLoginCallbackHandler\nsasl.jaas.config=org.apache.kafka.common.security.oauthbearer."
            "OAuthBearerLoginModule required \\\n  " +
            jaas_options + ";\n" + more);
  }

  const std::string alice = "clientId='alice' clientSecret='alice-secret'";
  http_server issuer{token_issuer(1h), {login_file("certs/broker.pem")}};
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(oidc, oidc_fixture)

BOOST_AUTO_TEST_CASE(javas_file_logs_in_through_a_token_server_with_the_brokers_private_ca) {
  use_java(alice + " scope='kafka' extension_logicalCluster='lkc-1' extension_identityPoolId='pool-1'");
  BOOST_TEST(must(try_spawn()).configuration().warnings.empty());
  BOOST_TEST(issuer.calls().size() == 1U); // All of a consumer's clients share the token.
  check_all_clients("alice");
}

BOOST_AUTO_TEST_CASE(the_files_for_event_hubs_strimzi_and_a_local_server_log_in) {
  use_java(alice + " scope='https://hub.servicebus.windows.net/.default'");
  BOOST_TEST(command_is("alice"));
  BOOST_TEST(issuer.calls().back().field("scope") == "https://hub.servicebus.windows.net/.default");
  use("oidc", "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\nsasl.login.callback.handler.class=io.strimzi."
              "kafka.oauth.client.JaasClientOauthLoginCallbackHandler\nsasl.jaas.config=org.apache.kafka.common."
              "security.oauthbearer.OAuthBearerLoginModule required oauth.client.id=\"bob\" oauth.client.secret="
              "\"bob-secret\" oauth.audience=\"hub\" oauth.token.endpoint.uri=\"" +
                  issuer.url() + "\";");
  BOOST_TEST(command_is("bob"));
  BOOST_TEST(issuer.calls().back().field("audience") == "hub");
  const http_server local{token_issuer(1h)};
  use("oidc", "security.protocol=SASL_SSL\nsasl.mechanisms=OAUTHBEARER\nsasl.oauthbearer.method=oidc\nsasl.oauthbearer."
              "client.id=bob\nsasl.oauthbearer.client.secret=bob-secret\nsasl.oauthbearer.token.endpoint.url=" +
                  local.address());
  BOOST_TEST(command_is("bob"));
}

BOOST_FIXTURE_TEST_CASE(other_grants_are_left_to_librdkafka_and_a_secret_without_tls_gets_a_warning, workspace) {
  property_map properties{{"sasl.mechanism", "OAUTHBEARER"}, {"sasl.oauthbearer.method", "oidc"}};
  BOOST_CHECK(detail::token_login_of(properties) == detail::token_login::client_credentials);
  properties["sasl.oauthbearer.grant.type"] = "urn:ietf:params:oauth:grant-type:jwt-bearer";
  BOOST_CHECK(detail::token_login_of(properties) == detail::token_login::none);
  const std::string text =
      "sasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.client.id=i\nsasl.oauthbearer.client.secret=s\n";
  BOOST_TEST(contains(warning_of(text + "sasl.oauthbearer.token.endpoint.url=http://idp.example"), "has no TLS"));
  BOOST_TEST(refuses(text + "sasl.oauthbearer.method=oidc", "sasl.oauthbearer.token.endpoint.url is missing"));
}

BOOST_AUTO_TEST_CASE(a_token_servers_own_ca_or_stores_replace_the_brokers) {
  use_java(alice, "https.ca.location=" + login_file("certs/other-ca.pem"));
  BOOST_TEST(fails_with(try_spawn(), errc::login_failed, "https.ca.location names the token server's CA"));
  BOOST_TEST(issuer.calls().empty());
  const http_server strict{token_issuer(1h), {login_file("certs/broker.pem"), login_file("certs/ca.pem")}};
  options.properties["sasl.oauthbearer.token.endpoint.url"] = strict.url();
  use_java(alice + " ssl.truststore.location='" + login_file("certs/truststore.jks") + "' ssl.keystore.location='" +
           login_file("certs/client.p12") + "' ssl.keystore.password='store-secret'");
  BOOST_TEST(succeeds(try_spawn()));
}

BOOST_AUTO_TEST_CASE(a_wrong_secret_or_audience_is_named_and_no_secret_is_shown) {
  use_java("clientId=alice clientSecret=hunter2");
  const auto checked = run_weir({}, {"check", "-t", topic});
  BOOST_TEST(checked.status != 0);
  BOOST_TEST(contains(checked.output + checked.errors, "status 401: invalid_client"));
  BOOST_TEST(!contains(checked.output + checked.errors, "hunter2"));
  use_java(alice + " scope=other");
  BOOST_TEST(fails_with(try_spawn(), errc::login_failed, "invalid_token"));
}

BOOST_AUTO_TEST_CASE(a_token_server_that_hangs_is_named_and_does_not_hold_up_the_end) {
  issuer.answer_with([](const http_call&) { return http_reply{0}; });
  use_java(alice, "sasl.login.read.timeout.ms=3600000");
  options.broker_timeout = 500ms;
  BOOST_TEST(fails_with(try_spawn(), errc::unreachable, "still waiting for its first token"));
  BOOST_TEST(fails_with(try_producer(topic), errc::unreachable, "still waiting for its first token"));
}

BOOST_AUTO_TEST_CASE(tokens_renew_without_a_rebalance_although_the_server_stumbles) {
  const auto first_expiry = std::chrono::system_clock::now() + 8s;
  issuer.answer_with([issue = token_issuer(6s), count = 0](const http_call& call) mutable {
    return ++count % 4 == 0 ? http_reply{503} : issue(call);
  });
  use_java(alice);
  check_renewal([&] { return issuer.calls().size() >= 5 && std::chrono::system_clock::now() > first_expiry; });
}

BOOST_AUTO_TEST_CASE(a_command_replaces_the_client_and_its_secret) {
  use_java(alice);
  const auto bobs = topic_of("bob");
  const auto sender = must(try_producer(""));
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  const update_credentials_request wrong{{{"sasl.oauthbearer.client.secret", "wrong"}}};
  BOOST_TEST(fails_with(consumer.apply(wrong), errc::login_failed, "invalid_client"));
  use_java("clientId=bob clientSecret=bob-secret");
  must(consumer.apply(update_credentials_request{}));
  BOOST_TEST(issuer.calls().back().header("authorization") == "Basic " + detail::to_base64("bob:bob-secret"));
  must(sender.apply(update_credentials_request{}));
  BOOST_TEST(succeeds(sender.send(outgoing<std::string, std::string>{"k", "v", bobs})));
  feed(4);
  AWAIT(receiver.count() == 4);
}

BOOST_AUTO_TEST_SUITE_END()
