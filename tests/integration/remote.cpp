// SPDX-License-Identifier: Apache-2.0
// Commands from other CAF nodes, from standard input and from weir ctl.
#include "support/certificates.hpp"
#include "support/fixture.hpp"
#include "support/other_node.hpp"
#include "support/process.hpp"
#include "support/sockets.hpp"

#include <weir/actors/network.hpp>
#include <weir/actors/producer.hpp>
#include <weir/runtime/network/tcp.hpp>

#include <caf/io/middleman.hpp>
#include <caf/scoped_actor.hpp>

#include <csignal>
#include <deque>
#include <future>

using namespace weir;
using namespace weir::test;

namespace {

using arguments = std::vector<std::string>;

arguments joined(arguments first, const arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

arguments identity(const std::string& name, const std::string& ca = "ca.pem") {
  return {"--control-cert",         cert_file(name + ".crt"), "--control-key",
          cert_file(name + ".key"), "--control-ca",           cert_file(ca)};
}

struct remote_fixture : fixture {
  remote_fixture() { make_topic(1, 3); }

  [[nodiscard]] arguments consume(const arguments& more) const {
    return joined({"weir", "consume", "-b", kafka.address(), "-G", options.group_id, "--format", "value"}, more);
  }

  [[nodiscard]] std::string add_document() const {
    return R"({"action":"ADD","topicPartitionOffsets":[{"topic":")" + topic + R"(","partition":0,"offset":-2}]})";
  }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(remote, remote_fixture)

BOOST_AUTO_TEST_CASE(another_node_sends_typed_commands_and_gets_typed_replies) {
  use_control_input();
  other_node host;
  const sink receiver{host.system};
  const auto consumer = must(spawn_consumer<std::string, std::string>(host.system, options));
  consumer.deliver_to(receiver.handle());
  const auto port = must(publish(consumer.actor(), "0"));
  other_node guest;
  const auto control = must(connect(guest.system, "localhost:" + std::to_string(port)));
  caf::scoped_actor self{guest.system};
  const auto send = [&](const auto& request) {
    expected<void> outcome;
    detail::seam::request(self, control, 60s, request)
        .receive([] {}, [&](const caf::error& reason) { outcome = fail(from_caf(guest.system, reason)); });
    return outcome;
  };
  BOOST_TEST(succeeds(send(assign_request{{{{topic, 0}, place::beginning()}}})));
  BOOST_TEST(fails_with(send(subscribe_request{{topic}}), errc::invalid_command, "cannot subscribe"));
  BOOST_TEST(!send(std::string{"no request"}));
  AWAIT(is_done_at(consumer, {3}));
  detail::seam::request(self, control, 60s, status_request{})
      .receive([](const consumer_status& status) { BOOST_TEST(status.partitions.at(0).done.value == 3); },
               [](const caf::error&) { BOOST_ERROR("there is no status"); });
  BOOST_TEST(succeeds(send(stop_request{})));
  CHECK_SAME(committed(), offsets{3});
}

BOOST_AUTO_TEST_CASE(standard_input_gives_one_command_a_line_and_its_end_does_not_stop_the_consumer) {
  process consumer{consume({"--control-stdin"})};
  consumer.write("not json\n\r\n" + std::string(3 << 20, '[') + '\n' + add_document() + "\r\n" +
                 R"({"action":"STATUS"})");
  consumer.close_input();
  consumer.read_lines(3);
  AWAIT(contains(consumer.errors(), R"("refusedCommands":2)"));
  kafka.fill(topic, 1, 2);
  consumer.read_lines(5);
  consumer.signal(SIGTERM);
  const auto result = consumer.finish();
  BOOST_TEST(result.status == 0);
  auto replies = lines_of(result.errors);
  std::erase_if(replies, [](const std::string& line) { return !line.starts_with('{'); });
  BOOST_REQUIRE(replies.size() == 4);
  BOOST_TEST(contains(replies[0], "not valid JSON"));
  BOOST_TEST(contains(replies[1], "longer than 1MiB"));
  BOOST_TEST(replies[2] == R"({"ok":true})");
  CHECK_SAME(committed(), offsets{5});
}

BOOST_AUTO_TEST_CASE(a_stop_on_standard_input_is_answered_and_ends_the_process_while_the_input_is_open) {
  process consumer{consume({"--control-stdin"})};
  consumer.write("{\"action\":\"stop\"}\n");
  const auto result = consumer.finish();
  BOOST_TEST(result.status == 0);
  BOOST_TEST(contains(result.errors, "{\"ok\":true}\n"));
  const auto mixed = run(consume({"--control-stdin", "-t", topic, "--until-end"}));
  BOOST_TEST(mixed.status == 2);
  BOOST_TEST(contains(mixed.errors, "control input cannot be combined with until_end"));
}

BOOST_AUTO_TEST_CASE(weir_ctl_controls_a_listening_consumer_by_documents_words_and_lines) {
  process consumer{consume({"--control-listen", "127.0.0.1:0"})};
  const auto port = await_port(consumer);
  BOOST_TEST(run({"weir", "ctl", port, add_document()}).output == "{\"ok\":true}\n");
  consumer.read_lines(3);
  BOOST_TEST(run({"weir", "ctl", "127.0.0.1:" + port, "seek", "topic=" + topic, "partition=0", "offset=1"}).status ==
             0);
  consumer.read_lines(5);
  for (const auto& mistaken : {arguments{"sasl.password=hunter2"}, {"add", "topic=t", "offset=0"}}) {
    const auto refused = run(joined({"weir", "ctl", port}, mistaken));
    BOOST_TEST(refused.status == 2);
    BOOST_TEST(!contains(refused.output + refused.errors + consumer.errors(), "hunter2"));
  }
  process lines{{"weir", "ctl", port}};
  lines.write("{\"action\":\"fly\"}\n{\"action\":\"brokers\"}\n");
  lines.close_input();
  const auto replies = lines.finish();
  BOOST_TEST(replies.status == 1);
  BOOST_TEST(contains(lines_of(replies.output).at(0), "'fly' is unknown"));
  BOOST_TEST(contains(lines_of(replies.output).at(1), R"("brokers":")" + kafka.address()));
  const auto second = run(consume({"--control-listen", port}));
  BOOST_TEST(second.status == 1);
  BOOST_TEST(contains(second.errors, "cannot listen on"));
  const auto stopped = run({"weir", "ctl", port, "stop"});
  BOOST_TEST(stopped.output == "{\"ok\":true}\n", stopped.errors);
  BOOST_TEST(consumer.finish().status == 0);
  CHECK_SAME(committed(), offsets{3});
  const auto gone = run({"weir", "ctl", closed_port{}.address(), "status"});
  BOOST_TEST(gone.status == 1);
  BOOST_TEST(contains(gone.errors, "nothing listens there"));
}

BOOST_AUTO_TEST_CASE(listening_beyond_loopback_needs_mutual_tls_which_keeps_strangers_out) {
  const auto open = run(consume({"-t", topic, "--control-listen", "0.0.0.0:0"}));
  BOOST_TEST(open.status == 2);
  BOOST_TEST(contains(open.errors, "needs mutual TLS"));
  process consumer{consume(
      joined({"-t", topic, "--control-listen", "0.0.0.0:0", "--control-allow", "client2"}, identity("client")))};
  const arguments stop{"weir", "ctl", await_port(consumer), "stop", "--timeout", "5s"};
  for (const auto& stranger : {arguments{}, identity("stranger"), identity("client2", "other-ca.pem")}) {
    const auto refused = run(joined(stop, stranger));
    BOOST_TEST(refused.status == 1);
    BOOST_TEST(contains(refused.errors, "TLS"));
  }
  BOOST_TEST(
      contains(run(joined({"weir", "ctl", stop[2], "status"}, identity("client2"))).output, R"("state":"reading")"));
  BOOST_TEST(run(joined({"weir", "ctl", stop[2], "stop"}, identity("client2"))).output == "{\"ok\":true}\n");
  BOOST_TEST(consumer.finish().status == 0);
}

BOOST_AUTO_TEST_CASE(a_heartbeat_during_the_handshake_does_not_end_connecting) {
  const process slow{consume({"-t", topic, "--control-listen", "0"})};
  const auto port = await_port(slow);
  slow.signal(SIGSTOP);
  other_node node;
  auto found = std::async(std::launch::async, [&] { return connect(node.system, port, 60s); });
  BOOST_CHECK(found.wait_for(2s) == std::future_status::timeout); // Beats are 1 s apart.
  slow.signal(SIGCONT);
  BOOST_TEST(succeeds(found.get()));
}

BOOST_AUTO_TEST_CASE(either_side_cuts_a_tls_handshake_that_the_other_leaves_unanswered) {
  const auto listen = consume(joined({"-t", topic, "--control-listen", "0"}, identity("client")));
  const process awake{listen};
  const silent_client mute{await_port(awake)};
  const process frozen{listen};
  const arguments status{"weir", "ctl", await_port(frozen), "status", "--timeout", "1s"};
  frozen.signal(SIGSTOP);
  const auto unanswered = run(joined(status, identity("client2")));
  BOOST_TEST(unanswered.status == 1);
  BOOST_TEST(contains(unanswered.errors, "did not answer within 1s"));
  AWAIT(mute.is_cut());
  BOOST_TEST(run(joined({"weir", "ctl", await_port(awake), "status"}, identity("client"))).status == 0);
}

BOOST_AUTO_TEST_CASE(a_certificate_of_the_same_ca_may_send_no_command_unless_it_is_named) {
  const process consumer{consume(joined({"-t", topic, "--control-listen", "0"}, identity("client")))};
  const auto refused = run(joined({"weir", "ctl", await_port(consumer), "stop"}, identity("client2")));
  BOOST_TEST(refused.status == 1);
  BOOST_TEST(contains(refused.errors, "'client2' may not send commands; give the listener that name"));
  AWAIT(contains(consumer.errors(), "is refused: the certificate 'client2'"));
  BOOST_TEST(run(joined({"weir", "ctl", await_port(consumer), "status"}, identity("client"))).status == 0);
  const auto plain = run(consume({"-t", topic, "--control-listen", "0", "--control-allow", "client2"}));
  BOOST_TEST(plain.status == 2);
  BOOST_TEST(contains(plain.errors, "needs mutual TLS"));
}

BOOST_AUTO_TEST_CASE(silent_connections_use_up_no_descriptors_and_keep_neither_probes_nor_commands_out) {
  for (const auto& tls : {arguments{}, identity("client")}) {
    auto words = consume(joined({"-t", topic, "--control-listen", "0", "--metrics-listen", "0"}, tls));
    words[0] = beside_tests(words[0]);
    const process consumer{joined({"/usr/bin/prlimit", "--nofile=256"}, words)};
    const std::string lead = "commands on port ";
    AWAIT(contains(consumer.errors(), lead));
    const auto said = consumer.errors();
    const auto port = std::to_string(std::stoi(said.substr(said.find(lead) + lead.size())));
    std::deque<silent_client> silent;
    while (silent.size() < 240)
      silent.emplace_back(port);
    const auto probe = "http://127.0.0.1:" + await_port(consumer) + "/healthz";
    BOOST_TEST(run({"/usr/bin/curl", "-sf", "--noproxy", "*", probe}).status == 0);
    AWAIT(std::ranges::count_if(silent, &silent_client::is_cut) >= 240 - 16);
    BOOST_TEST(run(joined({"weir", "ctl", port, "status"}, tls)).status == 0);
    AWAIT(std::ranges::all_of(silent, &silent_client::is_cut));
  }
}

BOOST_AUTO_TEST_CASE(cafs_own_client_reaches_a_control_port_and_connecting_again_gives_the_same_actor) {
  other_node host;
  const auto consumer = must(spawn_consumer<std::string, std::string>(host.system, options));
  const auto port = must(publish(consumer.actor(), "0"));
  other_node guest;
  const auto control = guest.system.middleman().remote_actor("127.0.0.1", port);
  BOOST_REQUIRE(control);
  BOOST_CHECK(must(connect(guest.system, std::to_string(port))) == *control);
  BOOST_TEST(must(ask(*control, R"({"action":"STATUS"})", 60s)).ok);
  BOOST_CHECK(must(connect(host.system, std::to_string(port))) == consumer.actor());
}

BOOST_AUTO_TEST_CASE(a_consumer_and_a_producer_live_on_when_the_sender_of_a_request_refuses_the_reply) {
  const auto consumer = must(try_spawn());
  const auto writer =
      must(spawn_producer(system, {.brokers = kafka.address(), .topic = topic, .logger = log.logger()}));
  const caf::scoped_actor self{system};
  for (const auto& target : {consumer.actor(), writer.actor()}) {
    const std::string request = R"({"action":"STATUS"})";
    std::atomic<bool> has_refused = false;
    const auto sender = system.spawn([&](caf::event_based_actor* own) -> caf::behavior {
      detail::seam::send(own, target, json_request{request});
      return {[&has_refused, own](const json_reply&) -> caf::result<void> { // As CAF's default handler does.
        has_refused = true;
        own->quit();
        return caf::sec::unexpected_message;
      }};
    });
    self->wait_for(sender);
    BOOST_TEST(has_refused.load());
    BOOST_TEST(succeeds(ask(target, request, 60s)));
  }
}

BOOST_AUTO_TEST_CASE(a_password_goes_to_a_new_broker_only_once_the_properties_file_names_it) {
  const auto known = address_in("-secure", "broker-1/sasl");
  const std::string login =
      "\nsecurity.protocol=SASL_SSL\nenable.ssl.certificate.verification=false\nsasl.mechanism=PLAIN\n"
      "sasl.username=alice\nsasl.password=alice-secret\n";
  const scratch_dir home;
  use_control_input();
  options.brokers.clear();
  options.properties_file = home.write("client.properties", "bootstrap.servers=" + known + login);
  const auto consumer = must(try_spawn());
  const auto stranger = must(detail::listen_tcp({"127.0.0.1", 0}));
  const auto lure = known + ",127.0.0.1:" + std::to_string(detail::local_port(stranger));
  BOOST_TEST(fails_with(consumer.apply(update_brokers_request{lure}), errc::invalid_command, "would get the password"));
  BOOST_TEST(!detail::accept_tcp(stranger).has_value());
  const auto renamed = "localhost" + known.substr(known.find(':'));
  BOOST_TEST(fails_with(consumer.apply(update_brokers_request{renamed}), errc::invalid_command, "the properties file"));
  home.write("client.properties", "bootstrap.servers=" + renamed + login);
  BOOST_TEST(succeeds(consumer.apply(update_brokers_request{renamed})));
}

BOOST_AUTO_TEST_CASE(bad_tls_files_are_refused_before_caf_can_throw_over_them) {
  const tls_files good{cert_file("client.pem"), cert_file("client.pem"), cert_file("ca.pem"), "key-secret"};
  const auto load = [&good](std::string tls_files::* member, const std::string& value) {
    auto files = good;
    files.*member = value;
    caf::actor_system_config unused;
    return use_network(unused, files);
  };
  BOOST_TEST(succeeds(load(&tls_files::key_password, "key-secret")));
  BOOST_TEST(fails_with(load(&tls_files::key_password, ""), errc::invalid_option, "another password"));
  BOOST_TEST(fails_with(load(&tls_files::key, cert_file("client2.key")), errc::invalid_option, "holds no PEM key for"));
  BOOST_TEST(
      fails_with(load(&tls_files::certificate, cert_file("client.p12")), errc::invalid_option, "no PEM certificate"));
  BOOST_TEST(fails_with(load(&tls_files::ca, cert_file("missing")), errc::invalid_option, "missing"));
  BOOST_TEST(fails_with(load(&tls_files::ca, ""), errc::invalid_option, "all three"));
}

BOOST_AUTO_TEST_SUITE_END()
