// SPDX-License-Identifier: Apache-2.0
// The transport against a peer on loopback, for what a real broker does not do on request.
#include "transport_peer.hpp"

#include <weir/runtime/direct/messages/message_writer.hpp>

#include <future>

using namespace weir;
using namespace weir::test;

BOOST_AUTO_TEST_SUITE(broker_transport)

using namespace weir::detail::direct;
using namespace std::string_literals;

namespace {

constexpr connection_id first_link{1};

std::string offer(std::int16_t version, std::int16_t max_fetch = 11, std::int16_t max_handshake = 1) {
  message_writer out{api_key::api_versions, version};
  out.int16(0);
  out.count(3);
  for (const auto& [api, max] : {std::pair{api_key::fetch, max_fetch},
                                 {api_key::sasl_handshake, max_handshake},
                                 {api_key::sasl_authenticate, std::int16_t{1}}}) {
    out.int16(static_cast<std::int16_t>(api));
    out.int16(0);
    out.int16(max);
    out.end_struct();
  }
  if (version > 0)
    out.int32(0);
  return out.finish().body;
}

std::string verdict(std::int16_t code, std::int64_t lifetime_ms) {
  message_writer out{api_key::sasl_authenticate, 1};
  out.int16(code);
  out.string("");
  out.bytes("");
  out.int64(lifetime_ms);
  return out.finish().body;
}

struct peer_fixture {
  void connect(const std::string& host = "127.0.0.1") {
    links = must(make_transport(options, events));
    links->connect(first_link, {host, peer.port});
  }

  void get_ready() {
    connect();
    peer.accept();
    peer.answer("ApiVersions 3", offer(3));
    BOOST_REQUIRE_EQUAL(must(events.next()), "ready for Fetch 11");
  }

  void use_login(const std::string& mechanism = "PLAIN") {
    options.properties.insert({{"security.protocol", "SASL_PLAINTEXT"},
                               {"sasl.mechanism", mechanism},
                               {"sasl.username", "alice"},
                               {"sasl.password", "secret"}});
  }

  void shake_hands(std::int16_t max_fetch = 11) {
    peer.accept();
    peer.answer("ApiVersions 3", offer(3, max_fetch));
    peer.answer("SaslHandshake 1", std::string(6, '\0'));
  }

  void log_in(std::int64_t lifetime_ms, std::int16_t max_fetch = 11) {
    shake_hands(max_fetch);
    peer.answer("SaslAuthenticate 1", verdict(0, lifetime_ms));
  }

  void fetch(std::chrono::milliseconds wait = {}) const { links->send(first_link, {api_key::fetch, 11, "?"}, wait); }

  void give_buffer(std::size_t size) const {
    const auto memory = std::make_shared<std::string>(size, '\0');
    links->receive_into(first_link, {memory, memory->data()});
  }

  std::string receive(std::size_t size) {
    BOOST_REQUIRE_EQUAL(must(events.next()), "size " + std::to_string(size));
    give_buffer(size);
    return must(events.next());
  }

  bool stays_quiet_for(std::chrono::milliseconds span) const { // NOLINT(modernize-use-nodiscard)
    return holds_for(span, [this] { return events.is_empty(); });
  }

  transport_peer peer;
  transport_log events;
  detail::settings options;
  std::unique_ptr<transport> links;
};

} // namespace

BOOST_FIXTURE_TEST_CASE(api_versions_is_asked_again_as_0_after_error_35_or_a_closed_connection, peer_fixture) {
  for (const std::string habit : {"refuses", "closes", "refuses and closes"}) {
    connect();
    peer.accept();
    BOOST_TEST(peer.next_request() == "ApiVersions 3");
    if (habit.starts_with("refuses"))
      peer.write(peer.frame("\0\43\0\0\0\0"s));
    if (habit.ends_with("closes"))
      peer.accept();
    peer.answer("ApiVersions 0", offer(0, 10));
    BOOST_TEST(must(events.next()) == "ready for Fetch 10");
  }
}

BOOST_FIXTURE_TEST_CASE(a_port_that_closes_twice_may_need_another_protocol, peer_fixture) {
  connect();
  peer.accept();
  peer.accept();
  peer.hang_up();
  BOOST_TEST(fails_with(events.next(), errc::unreachable, "the port may need another security.protocol"));
}

BOOST_FIXTURE_TEST_CASE(a_name_is_looked_up_within_the_address_family, peer_fixture) {
  connect("localhost");
  peer.accept();
  BOOST_TEST(peer.next_request() == "ApiVersions 3");
  options.properties["broker.address.family"] = "v6";
  connect("127.0.0.1");
  BOOST_TEST(fails_with(events.next(), errc::unreachable, "name lookup failed: 127.0.0.1:"));
}

BOOST_FIXTURE_TEST_CASE(a_response_arrives_whole_however_it_is_cut_and_however_large, peer_fixture) {
  get_ready();
  std::string large(5'000'000, '\0');
  std::ranges::generate(large, [next = 0]() mutable { return static_cast<char>(next++ % 101); });
  links->send(first_link, {api_key::fetch, 11, large}, {});
  BOOST_TEST(peer.next_request() == "Fetch 11");
  const auto frame = peer.frame(large);
  for (std::size_t at = 0; at < 7; ++at) {
    peer.write(frame.substr(at, 1));
    BOOST_TEST(stays_quiet_for(5ms));
  }
  peer.write(frame.substr(7, 1));
  BOOST_TEST(must(events.next()) == "size 5000000");
  give_buffer(large.size());
  peer.write(frame.substr(8));
  BOOST_TEST((must(events.next()) == large));
}

BOOST_FIXTURE_TEST_CASE(an_oversized_misnumbered_cut_or_unasked_response_closes_the_connection, peer_fixture) {
  const auto after = [&](const std::string& bytes) {
    get_ready();
    fetch();
    peer.next_request();
    peer.write(bytes);
    peer.hang_up();
    return events.next();
  };
  BOOST_TEST(fails_with(after("\5\365\341\1"), errc::unreadable_data, "larger than receive.message.max.bytes"));
  BOOST_TEST(fails_with(after("\0\0\0\5\0\0\0\77x"s), errc::unreadable_data, "correlation id"));
  BOOST_TEST(must(after("\0\0\0\7\0\0\0\2x"s)) == "size 3");
  give_buffer(3);
  BOOST_TEST(fails_with(events.next(), errc::unreachable, "the broker closed the connection"));
  get_ready();
  peer.write("x");
  BOOST_TEST(fails_with(events.next(), errc::unreadable_data, "answer no request"));
  connect();
  peer.accept();
  peer.write("\0\1\0\1"s);
  BOOST_TEST(fails_with(events.next(), errc::unreadable_data, "the limit before the login"));
}

BOOST_FIXTURE_TEST_CASE(the_timeout_begins_after_the_wait_and_rests_while_a_response_is_held_back, peer_fixture) {
  options.properties["socket.timeout.ms"] = "300";
  get_ready();
  fetch(1min);
  BOOST_TEST(stays_quiet_for(400ms));
  peer.answer("Fetch 11", "late");
  BOOST_TEST(must(events.next()) == "size 4");
  BOOST_TEST(stays_quiet_for(400ms));
  give_buffer(4);
  BOOST_TEST(must(events.next()) == "late");
  fetch();
  BOOST_TEST(fails_with(events.next(), errc::timed_out, "within 300ms (socket.timeout.ms)"));
}

BOOST_FIXTURE_TEST_CASE(a_silent_peer_ends_the_setup, peer_fixture) {
  options.properties["socket.connection.setup.timeout.ms"] = "100";
  connect();
  BOOST_TEST(fails_with(events.next(), errc::timed_out, "socket.connection.setup.timeout.ms"));
}

BOOST_FIXTURE_TEST_CASE(an_idle_socket_is_closed_and_the_next_request_opens_another, peer_fixture) {
  options.properties["connections.max.idle.ms"] = "20";
  get_ready();
  BOOST_TEST(peer.sees_end());
  fetch();
  peer.accept();
  peer.answer("ApiVersions 3", offer(3));
  peer.answer("Fetch 11", "again");
  BOOST_TEST(receive(5) == "again");
}

BOOST_FIXTURE_TEST_CASE(a_session_that_ends_while_idle_or_under_a_held_response_is_renewed_unseen, peer_fixture) {
  use_login();
  connect();
  log_in(20);
  BOOST_TEST(must(events.next()) == "ready for Fetch 11");
  BOOST_TEST(stays_quiet_for(40ms));
  fetch();
  log_in(20);
  peer.answer("Fetch 11", "held");
  BOOST_TEST(must(events.next()) == "size 4");
  BOOST_TEST(stays_quiet_for(40ms));
  give_buffer(4);
  BOOST_TEST(must(events.next()) == "held");
  fetch();
  log_in(INT64_MAX);
  peer.answer("Fetch 11", "new");
  BOOST_TEST(receive(3) == "new");
  fetch();
  peer.answer("Fetch 11", "same");
  BOOST_TEST(receive(4) == "same");
}

BOOST_FIXTURE_TEST_CASE(a_renewal_sends_no_version_that_the_broker_has_ceased_to_offer, peer_fixture) {
  use_login();
  connect();
  log_in(1);
  must(events.next());
  fetch();
  log_in(1, 10);
  BOOST_TEST(fails_with(events.next(), errc::unreachable, "changed the versions"));
}

BOOST_FIXTURE_TEST_CASE(a_refused_login_is_named_although_the_broker_closes_at_once, peer_fixture) {
  use_login();
  connect();
  shake_hands();
  peer.answer("SaslAuthenticate 1", verdict(58, 0));
  peer.hang_up();
  BOOST_TEST(fails_with(events.next(), errc::login_failed, "the user name or password is wrong"));
  connect();
  peer.accept();
  peer.answer("ApiVersions 3", offer(3));
  peer.answer("SaslHandshake 1", "\0\41\0\0\0\1\0\6GSSAPI"s);
  peer.hang_up();
  BOOST_TEST(fails_with(events.next(), errc::login_failed, "does not offer this sasl.mechanism"));
  connect();
  peer.accept();
  peer.answer("ApiVersions 3", offer(3, 11, 0));
  BOOST_TEST(fails_with(events.next(), errc::unsupported, "lacks SaslHandshake 1"));
}

BOOST_FIXTURE_TEST_CASE(a_token_provider_that_blocks_holds_up_only_logins_and_the_destructor, peer_fixture) {
  use_login("OAUTHBEARER");
  options.properties["socket.connection.setup.timeout.ms"] = "1000";
  std::promise<void> release;
  options.token_provider = [released = release.get_future().share()] {
    released.wait();
    return oauth_token{"late"};
  };
  connect();
  shake_hands();
  BOOST_TEST(fails_with(events.next(), errc::login_failed, "the token provider gave no token"));
  const auto destroyed = std::async(std::launch::async, [this] { links.reset(); });
  BOOST_TEST((destroyed.wait_for(50ms) == std::future_status::timeout));
  release.set_value();
}

BOOST_FIXTURE_TEST_CASE(the_earliest_timer_wins_and_a_closed_connection_is_silent, peer_fixture) {
  get_ready();
  links->wake_at(std::chrono::steady_clock::now() + 1h);
  links->close(first_link);
  fetch();
  links->wake_at(std::chrono::steady_clock::now() + 20ms);
  links->wake_at(std::chrono::steady_clock::now() + 2h);
  BOOST_TEST(peer.sees_end());
  BOOST_TEST(must(events.next()) == "timer");
  BOOST_TEST(stays_quiet_for(20ms));
}

BOOST_AUTO_TEST_SUITE_END()
