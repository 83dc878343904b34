// SPDX-License-Identifier: Apache-2.0
// Who may use a control port or a node port, and how many.
#include "support/sockets.hpp"
#include "support/wait.hpp"

#include <weir/runtime/network/frame_connection.hpp>
#include <weir/runtime/network/peer_user.hpp>
#include <weir/runtime/network/port_listener.hpp>

#include <poll.h>
#include <sys/fsuid.h>

#include <deque>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

/// Answers as CAF does, with a zero first, and then reads to the end.
struct test_port {
  explicit test_port(port_rules rules = {})
      : listener{must(port_listener::open(
            {"127.0.0.1", 0}, std::move(rules),
            {[this](const auto& peer) { serve(*peer); }, [this](const std::string& /*line*/) { ++warnings; }}))} {}

  void serve(connection& peer) {
    ++served;
    std::string bytes(1, '\0');
    peer.write(bytes, 60s);
    while (peer.read(bytes, never) > 0)
      ++heard;
  }

  [[nodiscard]] expected<std::shared_ptr<connection>> connect(port_kind wanted = port_kind::commands) const {
    return connect_to_port({{"127.0.0.1", listener->port()}, nullptr}, wanted, 60s);
  }

  std::atomic<int> served = 0;
  std::atomic<int> heard = 0;
  std::atomic<int> warnings = 0;
  std::shared_ptr<port_listener> listener;
};

struct loopback_pair {
  socket_handle listening = must(listen_tcp({"127.0.0.1", 0}));
  std::shared_ptr<connection> client =
      std::make_shared<connection>(must(connect_tcp({"127.0.0.1", local_port(listening)}, never)));
  bool is_waiting = wait_for_socket(listening, POLLIN, never);
  std::shared_ptr<connection> server = std::make_shared<connection>(must(accept_tcp(listening)));
};

} // namespace

BOOST_AUTO_TEST_SUITE(ports)

BOOST_AUTO_TEST_CASE(the_owner_is_admitted_and_another_user_is_told_why_not) {
  for (const auto kind : {port_kind::commands, port_kind::nodes}) {
    const test_port own{{kind}};
    BOOST_TEST(succeeds(own.connect(kind)));
    // Root can make a socket for another user. Anybody else is the stranger at another user's port.
    const test_port guarded{{.kind = kind, .owner = geteuid() == 0 ? 0 : geteuid() + 1}};
    const auto refused = std::async(std::launch::async, [&] {
                           setfsuid(4321);
                           return guarded.connect(kind);
                         }).get();
    BOOST_TEST(fails_with(refused, errc::denied, "and root may connect, and this is the user"));
    AWAIT(guarded.warnings == 1);
    BOOST_TEST(guarded.served == 0);
  }
}

BOOST_AUTO_TEST_CASE(a_peer_that_has_closed_its_socket_does_not_pass_for_root) {
  loopback_pair ends;
  BOOST_CHECK(peer_user(ends.server->socket()) == geteuid());
  ends.client.reset();
  BOOST_CHECK(!peer_user(ends.server->socket()));
}

BOOST_AUTO_TEST_CASE(each_kind_of_port_is_named_to_a_peer_that_wants_the_other) {
  BOOST_TEST(fails_with(test_port{}.connect(port_kind::nodes), errc::unsupported, "that is a control port"));
  BOOST_TEST(fails_with(test_port{{port_kind::nodes}}.connect(), errc::unsupported, "is for worker nodes"));
}

BOOST_AUTO_TEST_CASE(silent_connections_are_cut_to_make_room) {
  const test_port port;
  std::deque<silent_client> silent;
  while (silent.size() < 80)
    silent.emplace_back(std::to_string(port.listener->port()));
  BOOST_TEST(succeeds(port.connect()));
  AWAIT(std::ranges::count_if(silent, &silent_client::is_cut) >= 80 - 16);
}

BOOST_AUTO_TEST_CASE(a_full_port_says_so_and_takes_another_peer_when_one_has_left) {
  const test_port port;
  std::vector<std::shared_ptr<connection>> open;
  auto next = port.connect();
  for (; next && open.size() < 100; next = port.connect()) {
    open.emplace_back(*next)->write("x", 60s);
    AWAIT(port.heard == std::ssize(open));
  }
  BOOST_TEST(fails_with(next, errc::unreachable, "has " + std::to_string(open.size()) + " connections"));
  open.pop_back();
  AWAIT(port.connect().has_value());
}

BOOST_AUTO_TEST_CASE(frames_of_any_size_arrive_in_order_also_those_just_before_the_close) {
  const loopback_pair ends;
  frame_connection sender{ends.client};
  std::vector<std::string> sent;
  for (const std::size_t size : {0U, 1U, 65'500U, 7U, 3'000'000U, 0U}) {
    const std::string body(size, static_cast<char>('a' + sent.size()));
    sender.send({frame_kind::payload, 1, size, body});
    sent.push_back(pack_frame({frame_kind::payload, 1, size, body}));
  }
  const std::jthread sending{[&sender] { sender.run([](const std::string&) {}); }};
  std::vector<std::string> received;
  frame_connection{ends.server}.run([&](std::string bytes) {
    received.push_back(std::move(bytes));
    if (received.size() == sent.size() - 1)
      sender.close();
  });
  BOOST_CHECK(received == sent);
}

BOOST_AUTO_TEST_CASE(a_frame_beyond_the_limit_ends_the_connection) {
  const loopback_pair ends;
  ends.client->write("\xff\xff\xff\xff" + std::string(100, 'x'), 60s);
  frame_connection{ends.server}.run([](const std::string&) { BOOST_ERROR("it has taken a frame"); });
  BOOST_CHECK(!ends.client->peek(never));
}

BOOST_AUTO_TEST_SUITE_END()
