// SPDX-License-Identifier: Apache-2.0
// Azure Event Hubs: its connection string on real Kafka, and a proxy that drops connections as Azure's network does.
#include "login_fixture.hpp"

#include <poll.h>
#include <sys/socket.h>

using namespace weir;
using namespace weir::test;

namespace {

std::uint16_t port_of_listener(const std::string& name) {
  return must(detail::parse_address(address_in("-logins", "broker-1/" + name), 0)).port;
}

class swallowing_proxy {
public:
  /// From now on, the connections that are open pass nothing, and neither side is told.
  void swallow() { ++generation_; }

  [[nodiscard]] int closed_by_clients() const { return closed_; }

private:
  void relay(int client) {
    const int born = generation_;
    const auto broker = detail::connect_tcp({"127.0.0.1", target_}, std::chrono::steady_clock::now() + 60s);
    if (!broker)
      return;
    std::array<pollfd, 2> ends{pollfd{client, POLLIN, 0}, pollfd{broker->get(), POLLIN, 0}};
    std::array<char, 4096> block{};
    while (poll(ends.data(), ends.size(), -1) != 0) {
      const std::size_t from = ends[0].revents != 0 ? 0 : 1;
      const auto size = recv(ends.at(from).fd, block.data(), block.size(), MSG_DONTWAIT);
      if (size == 0 || (size < 0 && errno != EAGAIN)) {
        closed_ += from == 0 ? 1 : 0;
        return;
      }
      if (size > 0 && born == generation_)
        send(ends.at(1 - from).fd, block.data(), static_cast<std::size_t>(size), MSG_NOSIGNAL);
    }
  }

  std::atomic<int> generation_ = 0;
  std::atomic<int> closed_ = 0;
  std::uint16_t target_ = port_of_listener("relayed");
  tcp_server server_{[this](int client, const std::stop_token&) { relay(client); }, port_of_listener("relay")};
};

constexpr auto* hubs_login =
    "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\nsasl.jaas.config=org.apache.kafka.common.security.plain."
    "PlainLoginModule required username=\"$ConnectionString\" "
    "password=\"Endpoint=sb://hub.test/;SharedAccessKeyName=all;SharedAccessKey=a+b/c=\";\n";

} // namespace

BOOST_FIXTURE_TEST_SUITE(event_hubs, login_fixture)

BOOST_AUTO_TEST_CASE(azures_file_logs_in_with_a_connection_string) {
  use("hubs", hubs_login);
  check_all_clients("$ConnectionString");
}

BOOST_AUTO_TEST_CASE(reading_and_writing_go_on_after_idle_connections_are_dropped_silently) {
  swallowing_proxy proxy;
  make_topic(1);
  use("relay", std::string{hubs_login} + "socket.timeout.ms=3000\nsocket.connection.setup.timeout.ms=5000\n");
  options.broker_timeout = 15s; // A lookup on a swallowed connection lasts that long, and the end waits for it.
  options.group_id.clear();     // A group's heartbeats leave no connection idle.
  const sink direct{system};
  const sink other{system};
  const auto first = spawn(direct);
  options.fetcher = fetcher::librdkafka;
  const auto second = spawn(other);
  const auto sender = must(try_producer(topic));
  for (std::size_t sent = 1; sent <= 2; ++sent) {
    if (sent == 2)
      proxy.swallow();
    must(sender.send(outgoing<std::string, std::string>{"k", "v"}));
    AWAIT(direct.count() >= sent && other.count() >= sent);
  }
  CHECK_SAME(direct.seen(), range(0, 2));
  CHECK_SAME(other.seen(), range(0, 2));
  AWAIT(proxy.closed_by_clients() >= 3);
}

BOOST_AUTO_TEST_SUITE_END()
