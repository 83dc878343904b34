// SPDX-License-Identifier: Apache-2.0
// Logins to real Kafka, from files as Java's users write them.
#include "support/certificates.hpp"
#include "support/fixture.hpp"
#include "support/process.hpp"

#include <weir/runtime/kafka/version.hpp>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <spdlog/logger.h>

using namespace weir;
using namespace weir::test;

namespace {

std::string pem_trust() {
  return "ssl.truststore.type=PEM\nssl.truststore.location=" + cert_file("ca.pem") + '\n';
}

/// As a file's continuation lines leave it: without its line ends.
std::string inline_pem(const std::string& name) {
  std::string text;
  for (const auto& line : lines_of(read_file(cert_file(name))))
    text += line + " \\\n  ";
  return text + '\n';
}

std::string sasl_login(const std::string& mechanism, const std::string& password) {
  return "security.protocol=SASL_SSL\n" + pem_trust() + "sasl.mechanism=" + mechanism +
         "\nsasl.jaas.config=org.apache.kafka.common.security." +
         (mechanism == "PLAIN" ? "plain.Plain" : "scram.Scram") +
         R"(LoginModule required username="alice" password=")" + password + "\";\n";
}

/// The descriptors of this process that are connected to the port of `address`.
std::vector<int> connections_to(const std::string& address) {
  std::vector<int> found;
  for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/fd"}) {
    const auto descriptor = std::stoi(entry.path().filename());
    sockaddr_in peer{};
    socklen_t size = sizeof peer;
    if (getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &size) == 0 && peer.sin_family == AF_INET &&
        address.ends_with(':' + std::to_string(ntohs(peer.sin_port))))
      found.push_back(descriptor);
  }
  return found;
}

bool delays_small_writes(int descriptor) {
  int no_delay = 0;
  socklen_t size = sizeof no_delay;
  return getsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &no_delay, &size) == 0 && no_delay == 0;
}

struct secure_fixture : fixture {
  secure_fixture() : fixture{{{"bootstrap.servers", address_in("-secure")}}} {
    make_topic(1, 3);
    options.brokers.clear();
  }

  void use(const std::string& port, const std::string& properties) {
    options.group_id = unique_name("group");
    options.properties_file = files.write(
        "client.properties", "bootstrap.servers=" + address_in("-secure", "broker-1/" + port) + '\n' + properties);
  }

  judgement reads(const std::string& port, const std::string& properties) {
    use(port, properties);
    return judge(read_to_end().at(0) == range(0, 3) && committed() == offsets{3}, "it read something else");
  }

  expected<text_consumer> log_in(const std::string& port, const std::string& properties) {
    use(port, properties);
    return try_spawn();
  }

  void use_tokens(token_provider provider) {
    use("sasl", "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\n" + pem_trust());
    options.token_provider = std::move(provider);
  }

  scratch_dir files;
  const std::string tls = "security.protocol=SSL\n";
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(security, secure_fixture)

BOOST_AUTO_TEST_CASE(tls_trusts_a_pem_file_inline_pem_or_a_pkcs12_store) {
  BOOST_TEST(reads("tls", tls + pem_trust()));
  BOOST_TEST(reads("tls", tls + "ssl.truststore.type=PEM\nssl.truststore.certificates=" + inline_pem("ca.pem")));
  BOOST_TEST(
      reads("tls", tls + "ssl.truststore.type=PKCS12\nssl.truststore.password=store-secret\nssl.truststore.location=" +
                       cert_file("truststore.p12")));
}

BOOST_AUTO_TEST_CASE(a_trust_store_needs_no_root) {
  BOOST_TEST(reads("tls", tls + "ssl.truststore.location=" + cert_file("intermediate.pem")));
  BOOST_TEST(reads("tls", tls + "ssl.truststore.certificates=" + inline_pem("intermediate.pem")));
  // A certificate without its issuer vouches only for what it has signed.
  BOOST_TEST(fails_with(log_in("tls", tls + "ssl.ca.location=" + cert_file("stranger.crt")), errc::tls_failed, ""));
}

BOOST_AUTO_TEST_CASE(no_piece_of_a_tls_request_waits_for_an_ack_unless_the_user_asks) {
  for (const std::string asked : {"", "socket.nagle.disable=false"}) {
    const auto running = must(log_in("tls", tls + pem_trust() + asked));
    const auto are_as_asked = [&] { // librdkafka sets the option only after the kernel has connected.
      const auto open = connections_to(address_in("-secure", "broker-1/tls"));
      return !open.empty() && std::ranges::any_of(open, delays_small_writes) == !asked.empty();
    };
    AWAIT(are_as_asked());
    must(running.stop());
  }
}

BOOST_AUTO_TEST_CASE(mutual_tls_sends_the_whole_chain_from_pem_files_inline_pem_or_a_pkcs12_store) {
  const auto trusting = tls + pem_trust();
  BOOST_TEST(reads("mtls", trusting + "ssl.key.location=" + cert_file("client.key") +
                               "\nssl.certificate.location=" + cert_file("client.crt")));
  BOOST_TEST(reads("mtls", trusting + "ssl.keystore.type=PEM\nssl.key.password=key-secret\nssl.keystore.location=" +
                               cert_file("client.pem")));
  BOOST_TEST(reads("mtls", trusting + "ssl.keystore.type=PEM\nssl.keystore.key=" + inline_pem("client.key") +
                               "ssl.keystore.certificate.chain=" + inline_pem("client.crt")));
  BOOST_TEST(reads("mtls", trusting +
                               "ssl.keystore.type=PKCS12\nssl.keystore.password=store-secret\nssl.keystore.location=" +
                               cert_file("client.p12")));
}

BOOST_AUTO_TEST_CASE(a_wrong_ca_host_name_or_client_certificate_fails_with_that_cause) {
  BOOST_TEST(fails_with(log_in("tls", tls + "ssl.ca.location=" + cert_file("other-ca.pem")), errc::tls_failed,
                        "the CA that signed it is not trusted"));
  BOOST_TEST(fails_with(log_in("mtls", tls + pem_trust()), errc::tls_failed, "wants a client certificate"));
  BOOST_TEST(fails_with(log_in("mtls", tls + pem_trust() +
                                           "ssl.keystore.type=PEM\nssl.key.password=wrong\nssl.keystore.location=" +
                                           cert_file("client.pem")),
                        errc::invalid_option, "password"));
  const auto address = address_in("-secure", "broker-1/tls");
  options.brokers = "localhost" + address.substr(address.find(':'));
  BOOST_TEST(fails_with(log_in("tls", tls + pem_trust()), errc::tls_failed, "it is for another host name"));
  BOOST_TEST(reads("tls", tls + pem_trust() + "ssl.endpoint.identification.algorithm="));
}

BOOST_AUTO_TEST_CASE(sasl_plain_logs_in_and_a_wrong_password_is_named_but_not_shown) {
  BOOST_TEST(reads("sasl", sasl_login("PLAIN", "alice-secret")));
  options.properties["debug"] = "security,conf";
  log.logger()->set_level(spdlog::level::debug);
  const auto refused = log_in("sasl", sasl_login("PLAIN", "hunter2"));
  BOOST_REQUIRE(fails_with(refused, errc::login_failed, "the user name or password is wrong"));
  BOOST_TEST(!contains(refused.error().message + log.text(), "hunter2"));
}

BOOST_AUTO_TEST_CASE(scram_logs_in_or_says_which_librdkafka_cures_it) {
  for (const auto* mechanism : {"SCRAM-SHA-256", "SCRAM-SHA-512"}) {
    if (detail::kafka::loaded_version() < detail::library_version{2, 6, 1}) {
      BOOST_TEST(fails_with(log_in("sasl", sasl_login(mechanism, "alice-secret")), errc::login_failed,
                            "librdkafka 2.6.1 or later cures that"));
    } else {
      BOOST_TEST(reads("sasl", sasl_login(mechanism, "alice-secret")));
      BOOST_TEST(fails_with(log_in("sasl", sasl_login(mechanism, "wrong")), errc::login_failed,
                            "the user name or password is wrong"));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_token_provider_is_asked_again_so_that_reading_outlasts_its_tokens) {
  using namespace std::chrono;
  const auto issued = std::make_shared<std::atomic<int>>();
  use_tokens([issued] {
    ++*issued;
    const auto expires = ceil<seconds>(system_clock::now()) + 6s;
    return oauth_token{unsecured_token("alice", expires), expires, "alice"};
  });
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  const auto first_expiry = system_clock::now() + 7s;
  AWAIT(receiver.count() == 3);
  AWAIT(*issued >= 2 && system_clock::now() > first_expiry); // The broker has ended the first sessions by now.
  kafka.fill(topic, 1, 2);
  AWAIT(is_done_at(consumer, {5}));
  must(consumer.stop());
  CHECK_SAME(receiver.seen(), range(0, 5));
  CHECK_SAME(committed(), offsets{5});
}

BOOST_AUTO_TEST_CASE(an_unsecured_token_from_jaas_logs_in_unless_librdkafka_would_crash_on_renewing_it) {
  const auto login = "security.protocol=SASL_SSL\n" + pem_trust() +
                     "sasl.jaas.config=org.apache.kafka.common.security."
                     R"(oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="alice")";
  BOOST_TEST(reads("sasl", login + ';'));
  const auto expiring = login + R"( unsecuredLoginLifetimeSeconds="600";)";
  if (detail::kafka::loaded_version() < detail::library_version{2, 2, 0})
    BOOST_TEST(fails_with(log_in("sasl", expiring), errc::unsupported, "needs librdkafka 2.2.0"));
  else
    BOOST_TEST(reads("sasl", expiring));
}

BOOST_AUTO_TEST_CASE(a_token_provider_that_fails_throws_or_gives_a_bad_token_is_named_as_the_cause) {
  use_tokens([]() -> expected<oauth_token> { return fail(errc::unreachable, "the vault is sealed"); });
  BOOST_TEST(fails_with(try_spawn(), errc::login_failed, "the token provider failed: the vault is sealed"));
  use_tokens([]() -> oauth_token { throw std::runtime_error{"no vault"}; });
  BOOST_TEST(fails_with(try_spawn(), errc::login_failed, "the token provider failed: no vault"));
  use_tokens([] {
    return oauth_token{"hunter2", std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()) + 1h};
  });
  BOOST_TEST(fails_with(try_spawn(), errc::login_failed, "login failed"));
  BOOST_TEST(!contains(log.text(), "hunter2"));
}

BOOST_AUTO_TEST_CASE(credentials_are_replaced_from_a_mounted_secret_or_a_command_once_they_are_seen_to_work) {
  const scratch_dir mounted;
  mounted.write("sasl.username", "alice\n");
  mounted.write("sasl.password", "alice-secret\n");
  options.secrets_dir = mounted.path();
  options.commit_period = 1h;
  use("sasl", "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\n" + pem_trust());
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(receiver.count() == 3);
  mounted.write("sasl.username", "bob\n");
  BOOST_TEST(fails_with(consumer.apply(update_credentials_request{}), errc::login_failed, "password is wrong"));
  BOOST_TEST(fails_with(consumer.apply(update_credentials_request{{{"sasl.kerberos.kinit.cmd", "true"}}}),
                        errc::invalid_command, "only these properties"));
  BOOST_TEST(succeeds(consumer.brokers()));
  must(consumer.apply(update_credentials_request{{{"sasl.password", "bob-secret"}}}));
  mounted.write("sasl.password", "bob-secret\n");
  must(consumer.apply(update_credentials_request{}));
  kafka.fill(topic, 1, 2);
  AWAIT(is_done_at(consumer, {5}));
  CHECK_SAME(receiver.seen(), range(0, 5));
}

BOOST_AUTO_TEST_CASE(a_replaced_certificate_keeps_the_consumer_going_after_the_old_one_has_expired) {
  const auto expiring = short_lived_chain(8s);
  const auto login = tls + pem_trust() + "ssl.key.location=" + cert_file("client.key") +
                     "\nssl.certificate.location=" + files.write("client.crt", expiring);
  use("mtls", login);
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(receiver.count() == 3);
  AWAIT(fails_with(consumer.brokers(), errc::tls_failed, "wants a client certificate"));
  files.write("client.crt", read_file(cert_file("client.crt")));
  must(consumer.apply(update_credentials_request{})); // The pollers get new connections.
  kafka.fill(topic, 1, 2);
  AWAIT(is_done_at(consumer, {5}));
  CHECK_SAME(receiver.seen(), range(0, 5));
}

BOOST_AUTO_TEST_CASE(weir_check_explains_tls_and_login_and_masks_secrets) {
  const auto check = [&](const std::string& port, const std::string& properties) {
    use(port, properties);
    return run({"weir", "check", "-F", options.properties_file, "-t", topic, "--broker-timeout", "3s"});
  };
  const auto good = check("sasl", sasl_login("PLAIN", "alice-secret"));
  BOOST_TEST(good.status == 0, good.errors);
  BOOST_TEST(contains(good.output, "sasl.password=********"));
  BOOST_TEST(!contains(good.output + good.errors, "alice-secret"));
  for (const auto& [result, cause] :
       {std::pair{check("sasl", sasl_login("PLAIN", "wrong")), "password is wrong"},
        {check("tls", tls + "ssl.ca.location=" + cert_file("other-ca.pem")), "is not trusted"},
        {check("tls", ""), "security.protocol"}}) {
    BOOST_TEST(result.status == 1);
    BOOST_TEST(contains(result.output.substr(result.output.find("problem: ")), cause));
  }
}

BOOST_AUTO_TEST_SUITE_END()
