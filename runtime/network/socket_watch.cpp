// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/network/socket_watch.hpp>

#include <weir/runtime/threads/side_thread.hpp>

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <array>
#include <condition_variable>
#include <filesystem>

namespace weir::detail {

namespace {

/// Zero for all but a TCP connection.
std::chrono::milliseconds silence_on(int descriptor) {
  tcp_info facts{};
  socklen_t size = sizeof facts;
  getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &facts, &size);
  const bool is_connected =
      facts.tcpi_state != TCP_LISTEN && facts.tcpi_state != TCP_CLOSE && facts.tcpi_state != TCP_SYN_SENT;
  return std::chrono::milliseconds{is_connected ? facts.tcpi_last_data_recv : 0};
}

} // namespace

socket_watch::socket_watch(std::chrono::milliseconds limit)
    : limit_{limit}, thread_{[this](const std::stop_token& ending) {
        name_thread("weir.sockets");
        std::condition_variable_any pause;
        for (std::unique_lock lock{mutex_}; !ending.stop_requested();) {
          look();
          pause.wait_for(lock, ending, std::chrono::seconds{1}, [] { return false; });
        }
      }} {}

void socket_watch::add(socket_end end, const host_port& address) {
  const bool is_any = end == socket_end::local && (address.host == "0.0.0.0" || address.host == "::");
  const std::scoped_lock lock{mutex_};
  addresses_.emplace(end, is_any ? "" : address.host, std::to_string(address.port));
}

void socket_watch::look() const {
  std::error_code problem; // As when no descriptor is free. The next look may succeed.
  for (std::filesystem::directory_iterator next{"/proc/self/fd", problem}; next != end(next); next.increment(problem))
    if (const int descriptor = std::stoi(next->path().filename());
        silence_on(descriptor) > limit_ &&
        (is_watched(descriptor, socket_end::local) || is_watched(descriptor, socket_end::peer)))
      shutdown(descriptor, SHUT_RDWR);
}

bool socket_watch::is_watched(int socket, socket_end end) const {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  return (end == socket_end::local ? getsockname : getpeername)(socket, address, &size) == 0 &&
         getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                     NI_NUMERICHOST | NI_NUMERICSERV) == 0 &&
         (addresses_.contains({end, host.data(), port.data()}) || addresses_.contains({end, "", port.data()}));
}

} // namespace weir::detail
