// SPDX-License-Identifier: Apache-2.0
#include "tcp_server.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <csignal>
#include <vector>

namespace weir::test {

namespace {

detail::socket_handle listen_on_loopback(std::uint16_t port) {
  auto socket = detail::listen_tcp({"127.0.0.1", port});
  if (!socket)
    throw std::runtime_error{"a mock server cannot listen: " + socket.error().message};
  return std::move(*socket);
}

} // namespace

tcp_server::tcp_server(session serve, std::uint16_t port)
    : serve_{std::move(serve)}, listening_{listen_on_loopback(port)},
      acceptor_{[this](const std::stop_token& stop) { accept_all(stop); }} {}

std::string tcp_server::address() const {
  return "127.0.0.1:" + std::to_string(detail::local_port(listening_));
}

void tcp_server::accept_all(const std::stop_token& stop) const {
  sigset_t broken_pipe{};
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr); // The sessions inherit it. OpenSSL writes without MSG_NOSIGNAL.
  const std::stop_callback stop_listening{stop, [this] { shutdown(listening_.get(), SHUT_RDWR); }};
  std::vector<std::jthread> sessions;
  while (!stop.stop_requested()) {
    detail::wait_for_socket(listening_, POLLIN, std::chrono::steady_clock::now() + std::chrono::seconds{1});
    if (auto accepted = detail::accept_tcp(listening_))
      sessions.emplace_back([this, stop, socket = std::move(*accepted)] {
        const std::stop_callback cut{stop, [&] { shutdown(socket.get(), SHUT_RDWR); }};
        fcntl(socket.get(), F_SETFL, 0); // NOLINT(cppcoreguidelines-pro-type-vararg)
        serve_(socket.get(), stop);
      });
  }
}

} // namespace weir::test
