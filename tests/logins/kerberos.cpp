// SPDX-License-Identifier: Apache-2.0
// Kerberos, with MIT's KDC.
#include "login_fixture.hpp"

using namespace weir;
using namespace weir::test;

namespace {

struct kerberos_fixture : login_fixture {
  /// The file of Kafka's guide.
  void use_module(const std::string& jaas_options, const std::string& more = "") {
    use("kerberos", "security.protocol=SASL_SSL\nsasl.mechanism=GSSAPI\nsasl.kerberos.service.name=kafka\n"
                    "sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required " +
                        jaas_options + ";\n" + more);
  }

  void use_keytab(const std::string& user, const std::string& keytab, const std::string& more = "") {
    use_module("useKeyTab=true storeKey=true keyTab=\"" + keytab + "\" principal=\"" + user + "@WEIR.TEST\"", more);
  }

  static std::string keytab_of(const std::string& user) { return login_file("kdc/" + user + ".keytab"); }

  const std::string default_cache = stand_ins::get().files.file("tickets");
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(kerberos, kerberos_fixture)

BOOST_AUTO_TEST_CASE(a_keytab_logs_in_and_leaves_the_users_tickets_alone) {
  std::filesystem::remove(default_cache);
  use_keytab("alice", keytab_of("alice"));
  check_all_clients("alice", "Kerberos");
  BOOST_TEST(!std::filesystem::exists(default_cache));
}

BOOST_AUTO_TEST_CASE(two_principals_in_one_process_are_kept_apart) {
  use_keytab("alice", keytab_of("alice"));
  const auto alice = must(try_producer(""));
  use_keytab("bob", files.write("it's $(a) %{b}", read_file(keytab_of("bob"))),
             "sasl.kerberos.kinit.cmd=/usr/bin/kinit");
  const auto bob = must(try_producer(""));
  // Each opens its connection to the partition's leader only now, when both have their tickets.
  for (const auto& [sender, user] : {std::pair{&alice, "alice"}, {&bob, "bob"}})
    BOOST_TEST(succeeds(sender->send(outgoing<std::string, std::string>{"k", "v", topic_of(user)})));
  const auto alices = topic_of("alice");
  // The broker applies a new ACL a little after it has confirmed it.
  AWAIT(!bob.send(outgoing<std::string, std::string>{"k", "v", alices}));
}

BOOST_AUTO_TEST_CASE(the_users_ticket_cache_logs_in_and_two_principals_may_not_share_it) {
  BOOST_REQUIRE(run({"/usr/bin/kinit", "-k", "-t", keytab_of("bob"), "bob"}).status == 0);
  use_module("useTicketCache=true");
  BOOST_TEST(command_is("bob"));
  use_module(R"(useTicketCache=true principal="bob@WEIR.TEST")");
  const auto bob = must(try_producer(""));
  use_keytab("alice", keytab_of("alice"), "sasl.kerberos.kinit.cmd=true");
  BOOST_TEST(fails_with(try_producer(""), errc::invalid_option, "'bob@WEIR.TEST' and 'alice@WEIR.TEST' would share"));
}

BOOST_AUTO_TEST_CASE(a_missing_plugin_kinit_keytab_or_ticket_is_named) {
  const auto errors_with = [this](const std::string& variable) {
    return run_weir({variable}, {"produce", "-t", topic}).errors;
  };
  use_keytab("alice", keytab_of("alice"));
  BOOST_TEST(contains(errors_with("SASL_PATH=" + files.path()), "libsasl2-modules-gssapi-mit"));
  BOOST_TEST(contains(errors_with("PATH=" + files.path()), "needs the program kinit"));
  use_keytab("alice", keytab_of("bob"));
  BOOST_TEST(fails_with(try_spawn(), errc::login_failed, "kinit: Keytab contains no suitable keys for alice"));
  std::filesystem::remove(default_cache);
  use_module("useTicketCache=true");
  BOOST_TEST(fails_with(try_spawn(), errc::login_failed, "No Kerberos credentials available"));
}

BOOST_AUTO_TEST_SUITE_END()
