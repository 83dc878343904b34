// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/network/tcp.hpp>

#include <functional>
#include <thread>

namespace weir::test {

/// Listens on loopback, and serves each connection on a thread of its own. The destructor cuts them, and waits.
class tcp_server {
public:
  /// Gets a blocking socket, and a token that asks it to stop when the server ends.
  using session = std::function<void(int socket, const std::stop_token&)>;

  /// The port 0 stands for any free one.
  explicit tcp_server(session serve, std::uint16_t port = 0);

  [[nodiscard]] std::string address() const;

private:
  void accept_all(const std::stop_token& stop) const;

  session serve_;
  detail::socket_handle listening_;
  std::jthread acceptor_;
};

} // namespace weir::test
