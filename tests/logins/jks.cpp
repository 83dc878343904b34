// SPDX-License-Identifier: Apache-2.0
// JKS stores, as keytool writes them.
#include "login_fixture.hpp"
#include "unit/properties/workspace.hpp"

#include <weir/config/detail/properties/jks.hpp>

using namespace weir;
using namespace weir::test;
using namespace weir::detail::loading;

namespace {

std::string cert_text(const std::string& name) {
  return read_file(login_file("certs/" + name));
}

std::string jks_store(const std::string& kind, const std::string& name, const std::string& password) {
  const auto prefix = "ssl." + kind + "store.";
  return prefix + "location=" + login_file("certs/" + name) + '\n' + prefix + "password=" + password + '\n';
}

} // namespace

BOOST_AUTO_TEST_SUITE(jks)

BOOST_FIXTURE_TEST_CASE(the_file_of_kafkas_guide_logs_in_with_mutual_tls, login_fixture) {
  use("mtls", "security.protocol=SSL\n" + jks_store("trust", "truststore.jks", "store-secret") +
                  jks_store("key", "client.jks", "store-secret") + "ssl.key.password=key-secret\n");
  check_all_clients("CN=client,O=Weir test");
}

BOOST_FIXTURE_TEST_CASE(a_store_gives_the_pem_that_went_into_it, workspace) {
  for (const auto* password : {"store-secret", ""})
    BOOST_TEST(settings_of(jks_store("trust", "truststore.jks", password)) == "ssl.ca.pem=" + cert_text("ca.pem"));
  BOOST_TEST(settings_of(jks_store("key", "client.jks", "store-secret") + "ssl.key.password=key-secret") ==
             "ssl.certificate.pem=" + cert_text("client.crt") + "|ssl.key.pem=" + cert_text("client.key"));
  BOOST_TEST(must(open_jks_trust_store(cert_text("client.jks"), "")) + cert_text("intermediate.pem") ==
             cert_text("client.crt"));
}

BOOST_FIXTURE_TEST_CASE(an_rsa_key_opens_with_the_stores_password_beyond_ascii, workspace) {
  const std::string password = "p\u00e4ss-\u20ac-\U0001f511";
  const auto identity = must(open_jks_key_store(read_file("tests/fuzz/jks/rsa.jks"), password, ""));
  BOOST_TEST(contains(identity.key, "-----BEGIN PRIVATE KEY-----\nMII"));
  BOOST_TEST(contains(identity.chain, "-----BEGIN CERTIFICATE-----"));
}

BOOST_FIXTURE_TEST_CASE(a_store_that_cannot_be_opened_says_why, workspace) {
  BOOST_TEST(refuses(jks_store("trust", "truststore.jks", "wrong"), "the password is wrong, or the file is damaged"));
  BOOST_TEST(refuses(jks_store("key", "client.jks", "store-secret"), "neither ssl.key.password nor the store's"));
  BOOST_TEST(refuses(jks_store("key", "truststore.jks", "store-secret"), "no private key"));
  BOOST_TEST(refuses(jks_store("trust", "truststore.jceks", "store-secret"), "is JCEKS, which Weir cannot read"));
  BOOST_TEST(refuses(jks_store("trust", "truststore.jks", std::string(1025, 'x')), "longer than 1024 bytes"));
  const std::string long_chain{"\xfe\xed\xfe\xed\0\0\0\2\0\0\0\1\0\0\0\1\0\0--------\0\0\0\0\0\0\x27\x11", 34};
  BOOST_TEST(fails_with(open_jks_trust_store(long_chain, ""), errc::invalid_option, "more than 10000 certificates"));
}

BOOST_AUTO_TEST_CASE(any_cut_or_changed_byte_is_refused) {
  const auto whole = cert_text("client.jks");
  for (std::size_t at = 0; at < whole.size(); ++at) {
    auto changed = whole;
    changed[at] ^= 1;
    BOOST_REQUIRE(!open_jks_key_store(changed, "store-secret", "key-secret"));
    BOOST_REQUIRE(fails_with(open_jks_trust_store(whole.substr(0, at), ""), errc::invalid_option, "cut short"));
  }
}

BOOST_AUTO_TEST_SUITE_END()
