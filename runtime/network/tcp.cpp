// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/network/tcp.hpp>

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

namespace weir::detail {

namespace {

constexpr int socket_flags = SOCK_NONBLOCK | SOCK_CLOEXEC;

tl::unexpected<error> socket_failure(int number) {
  return fail(errc::unreachable,
              number == ECONNREFUSED ? "nothing listens there" : std::generic_category().message(number));
}

void turn_on(const socket_handle& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.get(), level, option, &on, sizeof on);
}

/// `prepare` gets the new socket and the address, and returns 0 or an `errno`.
template <class Prepare>
expected<socket_handle> open_socket(const host_port& at, Prepare prepare) {
  addrinfo hints{};
  hints.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* raw = nullptr;
  if (const auto code = getaddrinfo(at.host.c_str(), std::to_string(at.port).c_str(), &hints, &raw))
    return fail(errc::unreachable, gai_strerror(code));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> address{raw, freeaddrinfo};
  socket_handle opened{socket(address->ai_family, SOCK_STREAM | socket_flags, 0)};
  if (const int problem = opened.get() < 0 ? errno : prepare(opened, *address))
    return socket_failure(problem);
  return opened;
}

} // namespace

socket_handle::~socket_handle() {
  if (descriptor_ >= 0)
    close(descriptor_);
}

expected<socket_handle> listen_tcp(const host_port& at) {
  return open_socket(at, [](const socket_handle& socket, const addrinfo& address) {
    turn_on(socket, SOL_SOCKET, SO_REUSEADDR);
    const bool listens =
        bind(socket.get(), address.ai_addr, address.ai_addrlen) == 0 && listen(socket.get(), SOMAXCONN) == 0;
    return listens ? 0 : errno;
  });
}

expected<socket_handle> connect_tcp(const host_port& to, instant deadline) {
  return open_socket(to, [deadline](const socket_handle& socket, const addrinfo& address) {
    turn_on(socket, IPPROTO_TCP, TCP_NODELAY);
    if (::connect(socket.get(), address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS)
      return errno;
    int problem = ETIMEDOUT;
    socklen_t size = sizeof problem;
    if (wait_for_socket(socket, POLLOUT, deadline))
      getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &problem, &size);
    return problem;
  });
}

expected<socket_handle> accept_tcp(const socket_handle& listening) {
  socket_handle accepted{accept4(listening.get(), nullptr, nullptr, socket_flags)};
  if (accepted.get() < 0)
    return socket_failure(errno);
  turn_on(accepted, IPPROTO_TCP, TCP_NODELAY);
  return accepted;
}

expected<std::pair<socket_handle, socket_handle>> make_socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | socket_flags, 0, ends.data()) != 0)
    return socket_failure(errno);
  return std::pair{socket_handle{ends[0]}, socket_handle{ends[1]}};
}

std::uint16_t local_port(const socket_handle& socket) {
  sockaddr_in6 address{}; // An IPv4 address has its port in the same place.
  socklen_t size = sizeof address;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

bool wait_for_socket(const socket_handle& socket, short events, instant deadline) {
  pollfd wanted{socket.get(), events, 0};
  while (true) {
    const auto left = std::chrono::ceil<milliseconds>(deadline - std::chrono::steady_clock::now()).count();
    if (poll(&wanted, 1, static_cast<int>(std::clamp<milliseconds::rep>(left, 0, 3'600'000))) > 0)
      return true;
    if (left <= 0)
      return false;
  }
}

} // namespace weir::detail
