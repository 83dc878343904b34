// SPDX-License-Identifier: Apache-2.0
#include "sockets.hpp"

#include "checks.hpp"

#include <netinet/in.h>
#include <poll.h>
#include <unistd.h>

namespace weir::test {

closed_port::closed_port() : socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)} {
  const sockaddr_in local{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  BOOST_REQUIRE(socket_ >= 0 && bind(socket_, reinterpret_cast<const sockaddr*>(&local), sizeof local) == 0);
}

closed_port::~closed_port() {
  close(socket_);
}

std::string closed_port::address() const {
  sockaddr_in local{};
  socklen_t size = sizeof local;
  getsockname(socket_, reinterpret_cast<sockaddr*>(&local), &size);
  return "127.0.0.1:" + std::to_string(ntohs(local.sin_port));
}

silent_client::silent_client(const std::string& port) : socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)} {
  const sockaddr_in remote{AF_INET, htons(static_cast<std::uint16_t>(std::stoi(port))), {htonl(INADDR_LOOPBACK)}, {}};
  BOOST_REQUIRE(socket_ >= 0 && ::connect(socket_, reinterpret_cast<const sockaddr*>(&remote), sizeof remote) == 0);
}

silent_client::~silent_client() {
  close(socket_);
}

bool silent_client::is_cut() const {
  pollfd ended{socket_, POLLRDHUP, 0};
  return poll(&ended, 1, 0) > 0;
}

} // namespace weir::test
