// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/network/socket_watch.hpp>

#include <weir/runtime/threads/side_thread.hpp>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <condition_variable>

namespace weir::detail {

namespace {

ino_t socket_inode(int socket) {
  struct stat facts{};
  return fstat(socket, &facts) == 0 && S_ISSOCK(facts.st_mode) ? facts.st_ino : 0;
}

std::chrono::milliseconds silence_on(int socket) {
  tcp_info facts{};
  socklen_t size = sizeof facts;
  getsockopt(socket, IPPROTO_TCP, TCP_INFO, &facts, &size);
  return std::chrono::milliseconds{facts.tcpi_last_data_recv};
}

} // namespace

socket_watch::socket_watch(std::chrono::milliseconds limit, std::function<void()> on_round)
    : limit_{limit}, thread_{[this, on_round = std::move(on_round)](const std::stop_token& ending) {
        name_thread("weir.sockets");
        for (std::condition_variable_any pause; !ending.stop_requested();) {
          on_round();
          std::unique_lock lock{mutex_};
          check();
          pause.wait_for(lock, ending, std::chrono::milliseconds{250}, [] { return false; });
        }
      }} {}

void socket_watch::add(int socket) {
  const std::scoped_lock lock{mutex_};
  inodes_[socket] = socket_inode(socket);
}

void socket_watch::check() {
  std::erase_if(inodes_, [this](const auto& entry) {
    const bool is_silent = silence_on(entry.first) > limit_;
    const bool is_open = socket_inode(entry.first) == entry.second;
    if (is_open && is_silent)
      shutdown(entry.first, SHUT_RDWR);
    return !is_open || is_silent;
  });
}

} // namespace weir::detail
