// SPDX-License-Identifier: Apache-2.0
#include "unit/properties/workspace.hpp"

#include <weir/runtime/kafka/tokens.hpp>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

std::string jaas_line(const std::string& module, const std::string& options) {
  return "sasl.jaas.config=org.example." + module + "LoginModule required " + options + ";\n";
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(property_logins, workspace)

BOOST_AUTO_TEST_CASE(a_password_is_unescaped_twice_and_keeps_its_signs) {
  BOOST_TEST(settings_of(jaas_line("Plain", R"(username='$User' password="a;client.id=\\"\\\\ ")")) ==
             R"(sasl.mechanism=PLAIN|sasl.password=a;client.id="\ |sasl.username=$User)");
}

BOOST_AUTO_TEST_CASE(an_expansion_cannot_break_the_quoting) {
  write("vault", "pw=x\" username=\"root'\\\\\njaas=PlainLoginModule required username=u "
                 "password='${file:{applicationDir}vault:pw}';");
  sources.application_dir = file("");
  for (const auto& text : {jaas_line("Plain", "username=u password=\"${file:{applicationDir}vault:pw}\""),
                           jaas_line("Plain", "username=u password=${file:{applicationDir}vault:pw}"),
                           std::string{"sasl.jaas.config=${file:{applicationDir}vault:jaas}"}})
    BOOST_TEST(settings_of(text) == R"(sasl.mechanism=PLAIN|sasl.password=x" username="root'\|sasl.username=u)");
}

BOOST_AUTO_TEST_CASE(the_parts_of_a_login_may_come_from_different_sources) {
  write("secrets/sasl.password", "mounted\n");
  sources.secrets_dir = file("secrets");
  sources.section = {{"sasl.mechanism", {"SCRAM-SHA-256", "app"}}};
  BOOST_TEST(settings_of(jaas_line("Scram", "username=u")) ==
             "sasl.mechanism=SCRAM-SHA-256|sasl.password=mounted|sasl.username=u");
  sources.properties = {{"sasl.username", "v"}};
  BOOST_TEST(settings_of(jaas_line("Scram", "username=u password=p")) ==
             "sasl.mechanism=SCRAM-SHA-256|sasl.password=p|sasl.username=v");
  sources.properties = {{"sasl.mechanism", "GSSAPI"}};
  BOOST_TEST(contains(warning_of(jaas_line("IAM", "")), "it is ignored"));
}

BOOST_AUTO_TEST_CASE(a_login_that_cannot_work_is_refused) {
  const auto plain = jaas_line("Plain", "username=u password=p");
  BOOST_TEST(refuses(plain + "sasl.password=q", "give different values for sasl.password"));
  BOOST_TEST(refuses(plain + "sasl.mechanism=GSSAPI", "does not fit sasl.mechanism"));
  BOOST_TEST(refuses("sasl.mechanism=SCRAM", "must be PLAIN, SCRAM-SHA-256"));
  BOOST_TEST(refuses(jaas_line("Plain", "username=u"), "has no password"));
  BOOST_TEST(refuses(jaas_line("Scram", "username=u password=p"), "set sasl.mechanism"));
  BOOST_TEST(refuses(jaas_line("Scram", "tokenauth=true"), "delegation token", errc::unsupported));
  BOOST_TEST(contains(warning_of(plain), "no effect unless security.protocol"));
}

BOOST_AUTO_TEST_CASE(kerberos_takes_a_keytab_or_the_ticket_cache) {
  BOOST_TEST(
      settings_of(jaas_line("Krb5", "useKeyTab=true keyTab='{applicationDir}/k' principal='p@R' serviceName=s")) ==
      "sasl.kerberos.keytab=/opt/app/k|sasl.kerberos.principal=p@R|sasl.kerberos.service.name=s|sasl.mechanism=GSSAPI");
  BOOST_TEST(settings_of(jaas_line("Krb5", "useTicketCache=true")) ==
             "sasl.kerberos.min.time.before.relogin=0|sasl.mechanism=GSSAPI");
}

BOOST_AUTO_TEST_CASE(client_credentials_need_oidc_and_an_endpoint) {
  const auto text = jaas_line("OAuthBearer", "clientId=i clientSecret=s scope='a b' extension_x=1 extension_y=2");
  library.has_oidc = false;
  BOOST_TEST(refuses(text, "built without OIDC; link the program with weir::http", errc::unsupported));
  BOOST_TEST(settings_of(jaas_line("OAuthBearer", "")) == "sasl.mechanism=OAUTHBEARER");
  library.has_oidc = true;
  library.refusal = [](const std::string&, const std::string&) { return std::string{}; };
  BOOST_TEST(refuses(text, "sasl.oauthbearer.token.endpoint.url is missing"));
  BOOST_TEST(settings_of(text + "sasl.oauthbearer.token.endpoint.url=https://idp.example") ==
             "sasl.mechanism=OAUTHBEARER|sasl.oauthbearer.client.id=i|sasl.oauthbearer.client.secret=s|"
             "sasl.oauthbearer.extensions=x=1,y=2|sasl.oauthbearer.method=oidc|sasl.oauthbearer.scope=a b|"
             "sasl.oauthbearer.token.endpoint.url=https://idp.example");
}

BOOST_AUTO_TEST_CASE(amazons_login_needs_its_target_or_a_token_provider) {
  const auto text = "security.protocol=SASL_SSL\n" + jaas_line("IAM", "awsProfileName=p");
  BOOST_TEST(settings_of(text) == "sasl.aws.profile=p|sasl.mechanism=OAUTHBEARER|sasl.oauthbearer.method=aws_msk_iam|"
                                  "security.protocol=SASL_SSL");
  auto checked =
      must(make_settings({.brokers = "127.0.0.1:1", .topics = {"a"}, .properties_file = sources.file}, library));
  BOOST_TEST(fails_with(kafka::share_tokens(checked), errc::unsupported, "needs weir::aws"));
  checked.token_provider = [] { return oauth_token{"own"}; };
  must(kafka::share_tokens(checked));
  BOOST_TEST(must(checked.token_provider()).value == "own");
}

BOOST_AUTO_TEST_CASE(azures_brokers_or_logins_get_the_settings_against_dropped_connections) {
  for (const std::string text :
       {"bootstrap.servers=hub.servicebus.windows.net:9093", "sasl.username=$ConnectionString"}) {
    BOOST_TEST(value_in(text, "socket.keepalive.enable") == "true");
    BOOST_TEST(value_in(text, "metadata.max.age.ms") == "180000");
    BOOST_TEST(value_in(text, "connections.max.idle.ms") == "180000");
    BOOST_TEST(value_in(text + "\nconnections.max.idle.ms=7000", "connections.max.idle.ms") == "7000");
  }
  BOOST_TEST(settings_of("bootstrap.servers=kafka.example:9092") == "bootstrap.servers=kafka.example:9092");
}

BOOST_AUTO_TEST_CASE(unsecured_options_become_an_unsecured_token) {
  BOOST_TEST(
      settings_of(jaas_line("OAuthBearer", "unsecuredLoginStringClaim_sub=ann unsecuredLoginListClaim_scope='|a|b' "
                                           "unsecuredLoginLifetimeSeconds='60' unsecuredLoginExtension_t=x")) ==
      "enable.sasl.oauthbearer.unsecure.jwt=true|sasl.mechanism=OAUTHBEARER|"
      "sasl.oauthbearer.config=extension_t=x lifeSeconds=60 principal=ann scope=a,b");
  BOOST_TEST(
      refuses(jaas_line("OAuthBearer", "unsecuredLoginStringClaim_sub='a b'"), "cannot take", errc::unsupported));
}

BOOST_AUTO_TEST_SUITE_END()
