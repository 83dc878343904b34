// SPDX-License-Identifier: Apache-2.0
// Google's managed Kafka, with stand-ins for its token servers and for the broker's check.
#include "login_fixture.hpp"

#include <weir/config/detail/properties/pem.hpp>
#include <weir/protocol/detail/base64.hpp>

using namespace weir;
using namespace weir::test;

namespace {

/// The claims of a JWT, if the service account's key has signed it.
nlohmann::json verified_claims(const std::string& jwt) {
  using detail::loading::owned;
  const auto text = jwt.substr(0, jwt.rfind('.'));
  const auto signature = detail::from_base64url(jwt.substr(jwt.rfind('.') + 1)).value_or("");
  const owned<BIO, BIO_free> file{BIO_new_file(login_file("certs/issuer.key").c_str(), "r")};
  const detail::loading::key_ptr key{PEM_read_bio_PrivateKey(file.get(), nullptr, nullptr, nullptr)};
  const owned<EVP_MD_CTX, EVP_MD_CTX_free> check{EVP_MD_CTX_new()};
  EVP_DigestVerifyInit(check.get(), nullptr, EVP_sha256(), nullptr, key.get());
  if (EVP_DigestVerify(check.get(), reinterpret_cast<const unsigned char*>(signature.data()), signature.size(),
                       reinterpret_cast<const unsigned char*>(text.data()), text.size()) != 1)
    return nlohmann::json::object();
  return nlohmann::json::parse(detail::from_base64url(text.substr(text.find('.') + 1)).value_or(""));
}

http_server::handler google_servers(int life) {
  return [life](const http_call& call) -> http_reply {
    const auto grant = [&](const std::string& account) {
      return http_reply{200, nlohmann::json{{"access_token", "access-for-" + account}, {"expires_in", life}}.dump()};
    };
    if (call.target.starts_with("/computeMetadata/v1/instance/service-accounts/default/") &&
        call.header("metadata-flavor") == "Google")
      return call.target.ends_with("/token") ? grant("machine@p.test") : http_reply{200, "machine@p.test"};
    if (call.field("grant_type") == "refresh_token" && call.field("refresh_token") == "1//r")
      return grant("ann@p.test");
    if (call.field("grant_type") == "urn:ietf:params:oauth:grant-type:jwt-bearer")
      if (auto claims = verified_claims(call.field("assertion"));
          claims["aud"] == "http://" + call.header("host") && claims["exp"] > seconds_from_now(0s) &&
          claims["scope"] == "https://www.googleapis.com/auth/cloud-platform")
        return grant(claims["iss"]);
    return {400, R"({"error":"invalid_grant"})"};
  };
}

struct google_fixture : login_fixture {
  google_fixture() {
    stand_ins::get().cloud.answer_with(google_servers(3600));
    use("cloud", "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\n"
                 "sasl.login.callback.handler.class=com.google.cloud.hosted.kafka.auth.GcpLoginCallbackHandler\n"
                 "sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required;\n");
    write_credentials({{"type", "service_account"},
                       {"client_email", "app@p.test"},
                       {"private_key", read_file(login_file("certs/issuer.key"))}});
  }

  static void write_credentials(nlohmann::json content) {
    content["token_uri"] = stand_ins::get().cloud.url();
    stand_ins::get().files.write("google.json", content.dump());
  }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(google, google_fixture)

BOOST_AUTO_TEST_CASE(googles_file_logs_in_with_the_key_of_a_service_account) {
  check_all_clients("app@p.test");
}

BOOST_AUTO_TEST_CASE(the_metadata_server_and_a_users_login_give_tokens_too) {
  const std::string no_file = "GOOGLE_APPLICATION_CREDENTIALS=";
  BOOST_TEST(command_is("machine@p.test", {no_file, "NO_GCE_CHECK="})); // GCE_METADATA_HOST names the mock.
  BOOST_TEST(contains(run_weir({no_file}, {"produce", "-t", topic}).errors, "there are no Google credentials"));
  write_credentials(
      {{"type", "authorized_user"}, {"client_id", "i"}, {"client_secret", "s"}, {"refresh_token", "1//r"}});
  BOOST_TEST(command_is("ann@p.test", {"GOOGLE_MANAGED_KAFKA_AUTH_PRINCIPAL=ann@p.test"}));
  BOOST_TEST(fails_with(try_spawn(), errc::login_failed, "GOOGLE_MANAGED_KAFKA_AUTH_PRINCIPAL"));
}

BOOST_AUTO_TEST_CASE(credentials_that_cannot_be_used_say_why) {
  write_credentials({{"type", "external_account"}});
  BOOST_TEST(fails_with(try_spawn(), errc::unsupported, "local token server"));
  write_credentials({{"type", "service_account"}, {"private_key", "none"}});
  BOOST_TEST(fails_with(try_spawn(), errc::login_failed, "no RSA key"));
  stand_ins::get().files.write("google.json", "{");
  BOOST_TEST(fails_with(try_spawn(), errc::invalid_option, "not JSON"));
}

BOOST_AUTO_TEST_SUITE_END()
