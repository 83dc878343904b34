// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"

#include <weir/runtime/direct/connection/sasl_mechanism.hpp>

using namespace weir;
using namespace weir::test;

BOOST_AUTO_TEST_SUITE(sasl_mechanisms)

using namespace weir::detail::direct;
using namespace std::string_literals;

namespace {

// The example of RFC 7677, section 3.
const auto client_nonce = "rOprNGfwEbeRWgbNEkqO"s;
const auto whole_nonce = client_nonce + "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
const auto salted = "r=" + whole_nonce + ",s=W22ZaJ0SNY7soEsUEjb6gQ==";
const auto server_signature = "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4="s;

mechanism_ptr example() {
  return make_scram(scram_hash::sha_256, "user", "pencil", client_nonce);
}

} // namespace

BOOST_AUTO_TEST_CASE(scram_repeats_the_example_of_rfc_7677_byte_for_byte) {
  const auto scram = example();
  BOOST_TEST(scram->first_message() == "n,,n=user,r=" + client_nonce);
  BOOST_TEST(must(scram->answer(salted + ",i=4096")).value_or("") ==
             "c=biws,r=" + whole_nonce + ",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=");
  BOOST_TEST(!must(scram->answer(server_signature)).has_value());
}

BOOST_AUTO_TEST_CASE(scram_escapes_the_name_and_takes_a_new_nonce_each_time) {
  BOOST_TEST(make_scram(scram_hash::sha_512, "a=b,c=2C", "", "x")->first_message() == "n,,n=a=3Db=2Cc=3D2C,r=x");
  BOOST_TEST(must(random_scram_nonce()) != must(random_scram_nonce()));
}

BOOST_AUTO_TEST_CASE(scram_sends_no_proof_for_a_foreign_nonce_odd_iterations_or_a_malformed_challenge) {
  for (const auto& [challenge, cause] :
       std::vector<std::pair<std::string, std::string>>{{"r=other,s=c2FsdA==,i=4096", "nonce does not begin"},
                                                        {salted + ",i=4095", "4095 SCRAM iterations"},
                                                        {salted + ",i=1000001", "1000001 SCRAM iterations"},
                                                        {salted + ",i=-1", "SCRAM"},
                                                        {salted + ",i=many", "malformed"},
                                                        {salted, "malformed"},
                                                        {"r=" + whole_nonce + ",s=???,i=4096", "malformed"},
                                                        {"r=" + whole_nonce + ",s===,i=4096", "malformed"},
                                                        {"m=must," + salted + ",i=4096", "malformed"},
                                                        {"", "malformed"},
                                                        {server_signature, "malformed"},
                                                        {"e=unknown-user\x1b", "unknown-user\\u001b"}})
    BOOST_TEST(fails_with(example()->answer(challenge), errc::login_failed, cause), challenge);
}

BOOST_AUTO_TEST_CASE(scram_refuses_a_broker_that_does_not_prove_that_it_knows_the_password) {
  for (const auto& outcome : {"v=7" + server_signature.substr(3), server_signature.substr(0, 42), "v="s, ""s}) {
    const auto scram = example();
    must(scram->answer(salted + ",i=4096"));
    BOOST_TEST(fails_with(scram->answer(outcome), errc::login_failed, "signature is wrong"), outcome);
  }
}

BOOST_AUTO_TEST_CASE(plain_sends_an_empty_identity_the_name_and_the_password) {
  const auto plain = make_plain("tim", "pass word");
  BOOST_TEST(plain->first_message() == "\0tim\0pass word"s);
  BOOST_TEST(!must(plain->answer("")).has_value());
}

BOOST_AUTO_TEST_CASE(oauthbearer_sends_the_token_with_its_extensions_and_acknowledges_a_refusal) {
  const oauth_token token{"a.b.c", {}, "alice", {{"logicalCluster", "lkc-1"}, {"pool", "p 2"}}};
  const auto accepted = must(make_oauthbearer(token));
  BOOST_TEST(accepted->first_message() == "n,,\1auth=Bearer a.b.c\1logicalCluster=lkc-1\1pool=p 2\1\1");
  BOOST_TEST(!must(accepted->answer("")).has_value());
  const auto refused = must(make_oauthbearer(token));
  BOOST_TEST(must(refused->answer(R"({"status":"invalid_token"})")).value_or("") == "\1");
  BOOST_TEST(fails_with(refused->answer(""), errc::login_failed, "refuses the token"));
}

BOOST_AUTO_TEST_CASE(oauthbearer_refuses_what_its_message_cannot_carry) {
  for (const auto& token : std::vector<oauth_token>{{""},
                                                    {"a\1b"},
                                                    {"a", {}, "", {{"auth", "x"}}},
                                                    {"a", {}, "", {{"no-letter", "x"}}},
                                                    {"a", {}, "", {{"key", "x\1y"}}}})
    BOOST_TEST(fails_with(make_oauthbearer(token), errc::login_failed, "not usable"));
}

BOOST_AUTO_TEST_SUITE_END()
