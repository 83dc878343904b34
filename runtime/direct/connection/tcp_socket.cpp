// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/connection/tcp_socket.hpp>

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>

namespace weir::detail::direct {

namespace {

tl::unexpected<error> connect_failure(int code) {
  return fail(errc::unreachable, "cannot connect: " + std::generic_category().message(code));
}

/// Leaves the option as it is for 0.
bool set_socket_option(int socket, int level, int name, int value) {
  return value == 0 || ::setsockopt(socket, level, name, &value, sizeof value) == 0;
}

} // namespace

expected<std::vector<socket_address>> look_up_addresses(const host_port& broker, int family) {
  if (broker.host.find('\0') != std::string::npos)
    return fail(errc::unreachable, "the name has a NUL byte");
  addrinfo wanted{};
  wanted.ai_family = family;
  wanted.ai_socktype = SOCK_STREAM;
  wanted.ai_flags = AI_NUMERICSERV;
  addrinfo* found = nullptr;
  if (const auto code = ::getaddrinfo(broker.host.c_str(), std::to_string(broker.port).c_str(), &wanted, &found))
    return fail(errc::unreachable, ::gai_strerror(code));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner{found, ::freeaddrinfo};
  std::vector<socket_address> addresses;
  for (const auto* next = found; next != nullptr; next = next->ai_next) {
    auto& address = addresses.emplace_back();
    address.size = next->ai_addrlen;
    std::memcpy(&address.bytes, next->ai_addr, address.size);
  }
  return addresses;
}

expected<int> begin_connect(const socket_address& address, const socket_options& options) {
  const int socket = ::socket(address.bytes.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (socket < 0)
    return connect_failure(errno);
  // The size of the receive buffer sets the window's scale, so it comes before the connection.
  if (set_socket_option(socket, SOL_SOCKET, SO_RCVBUF, options.receive_buffer) &&
      set_socket_option(socket, SOL_SOCKET, SO_SNDBUF, options.send_buffer) &&
      set_socket_option(socket, SOL_SOCKET, SO_KEEPALIVE, options.keeps_alive ? 1 : 0) &&
      set_socket_option(socket, IPPROTO_TCP, TCP_NODELAY, options.disables_nagle ? 1 : 0) &&
      (::connect(socket, reinterpret_cast<const sockaddr*>(&address.bytes), address.size) == 0 || errno == EINPROGRESS))
    return socket;
  const auto code = errno;
  ::close(socket);
  return connect_failure(code);
}

expected<void> connect_outcome(int socket) {
  int code = 0;
  socklen_t size = sizeof code;
  if (::getsockopt(socket, SOL_SOCKET, SO_ERROR, &code, &size) != 0)
    code = errno;
  if (code != 0)
    return connect_failure(code);
  return {};
}

} // namespace weir::detail::direct
