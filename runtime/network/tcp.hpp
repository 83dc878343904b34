// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/time.hpp>
#include <weir/runtime/network/address.hpp>

#include <utility>

namespace weir::detail {

/// Owns a socket. All that this file makes are non-blocking.
class socket_handle {
public:
  explicit socket_handle(int descriptor) : descriptor_{descriptor} {}
  socket_handle(socket_handle&& other) noexcept : descriptor_{other.release()} {}
  socket_handle& operator=(socket_handle&&) = delete;
  ~socket_handle();

  [[nodiscard]] int get() const { return descriptor_; }
  [[nodiscard]] int release() { return std::exchange(descriptor_, -1); }

private:
  int descriptor_;
};

/// These functions take hosts as numbers, as `look_up_host` gives them. An error gives the reason alone.
expected<socket_handle> listen_tcp(const host_port& at);
expected<socket_handle> connect_tcp(const host_port& to, instant deadline);
expected<socket_handle> accept_tcp(const socket_handle& listening);

expected<std::pair<socket_handle, socket_handle>> make_socket_pair();

std::uint16_t local_port(const socket_handle& socket);

/// Returns false if the deadline passes before one of `poll`'s `events`, or an error, has come.
bool wait_for_socket(const socket_handle& socket, short events, instant deadline);

} // namespace weir::detail
