// SPDX-License-Identifier: Apache-2.0
// Where a command may send a client's password.
#include "support/checks.hpp"
#include "support/process.hpp"

#include <weir/runtime/kafka/connection_change.hpp>

#include <cstdlib>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

/// Makes a file the system's trust store while it lasts.
// NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs.
class system_trust {
public:
  explicit system_trust(const std::string& path) {
    if (const auto* value = std::getenv(variable))
      before_ = value;
    setenv(variable, path.c_str(), 1);
  }

  system_trust(const system_trust&) = delete;
  system_trust& operator=(const system_trust&) = delete;
  ~system_trust() { std::ignore = before_ ? setenv(variable, before_->c_str(), 1) : unsetenv(variable); }

private:
  static constexpr const char* variable = "SSL_CERT_FILE";
  std::optional<std::string> before_;
};
// NOLINTEND(concurrency-mt-unsafe)

struct trust_fixture {
  trust_fixture() { present.brokers = "old.invalid:9092"; }

  expected<settings> move_to(const std::string& brokers, const std::string& protocol, property_map more = {}) {
    present.properties = std::move(more);
    present.properties.insert({{"security.protocol", protocol}, {"sasl.mechanism", "PLAIN"}});
    return with_brokers(present, {brokers});
  }

  judgement refuses(const std::string& protocol, property_map more = {}) {
    return fails_with(move_to("old.invalid,new.invalid:9092", protocol, std::move(more)), errc::invalid_command,
                      "new.invalid:9092 would get the password");
  }

  /// Returns the PEM text.
  [[nodiscard]] std::string make_ca() const {
    const auto made = run({"/usr/bin/openssl", "req", "-x509", "-newkey", "ed25519", "-noenc", "-subj", "/CN=private",
                           "-keyout", files.path() + "/ca.key"});
    BOOST_REQUIRE_MESSAGE(made.status == 0, made.errors);
    return made.output;
  }

  scratch_dir files;
  settings present;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(broker_trust, trust_fixture)

BOOST_AUTO_TEST_CASE(a_new_broker_gets_no_secret_unless_a_private_ca_verifies_it) {
  const auto ca = make_ca();
  const auto own = files.write("ca.pem", ca);
  std::string bundle;
  for (int count = 0; count < 30; ++count)
    bundle += ca;
  BOOST_TEST(refuses("SASL_PLAINTEXT", {{"ssl.ca.location", own}}));
  BOOST_TEST(refuses("SASL_PLAINTEXT", {{"sasl.mechanism", "OAUTHBEARER"}}));
  BOOST_TEST(refuses("SASL_SSL"));
  BOOST_TEST(refuses("SASL_SSL", {{"ssl.ca.location", "probe"}}));
  BOOST_TEST(refuses("SASL_SSL", {{"ssl.ca.location", files.path()}}));
  BOOST_TEST(refuses("SASL_SSL", {{"ssl.ca.pem", bundle}}));
  BOOST_TEST(refuses("SASL_SSL", {{"ssl.ca.pem", ca}, {"ssl.ca.location", files.path()}}));
  BOOST_TEST(refuses("SASL_SSL", {{"ssl.ca.location", own}, {"enable.ssl.certificate.verification", "False"}}));
  BOOST_TEST(refuses("SASL_SSL", {{"ssl.ca.location", own}, {"ssl.endpoint.identification.algorithm", "none"}}));
  BOOST_TEST(succeeds(move_to("new.invalid:9092", "SASL_SSL", {{"ssl.ca.location", own}})));
  BOOST_TEST(succeeds(move_to("new.invalid:9092", "SSL")));
  BOOST_TEST(succeeds(move_to("new.invalid:9092", "PLAINTEXT")));
  const system_trust as_public{own};
  BOOST_TEST(refuses("SASL_SSL", {{"ssl.ca.location", own}}));
}

BOOST_AUTO_TEST_CASE(brokers_that_the_cluster_or_the_file_names_are_trusted) {
  present.memo->note({.brokers = "seen.invalid:9093", .cluster_id = "one"});
  BOOST_TEST(succeeds(move_to("SEEN.invalid:9093,old.invalid", "SASL_PLAINTEXT")));
  present.sources.options["bootstrap.servers"] = {present.brokers, "the option brokers"};
  present.sources.file = files.write("client.properties", "bootstrap.servers=old.invalid:9092\n");
  BOOST_TEST(refuses("SASL_PLAINTEXT"));
  files.write("client.properties", "bootstrap.servers=new.invalid:9092\n");
  BOOST_TEST(succeeds(move_to("new.invalid:9092", "SASL_PLAINTEXT")));
}

BOOST_AUTO_TEST_CASE(a_command_cannot_bring_its_own_ca) {
  BOOST_TEST(fails_with(with_credentials(present, {{{"ssl.ca.pem", make_ca()}}}, client_role::consumer),
                        errc::invalid_command, "put any other into the properties file"));
}

BOOST_AUTO_TEST_SUITE_END()
