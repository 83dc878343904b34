// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/connection/transport_options.hpp>
#include <weir/runtime/network/address.hpp>

#include <sys/socket.h>

namespace weir::detail::direct {

struct socket_address {
  sockaddr_storage bytes{};
  socklen_t size = 0;
};

/// Gives all addresses of a host, at least one, in the system's order of preference. It blocks.
expected<std::vector<socket_address>> look_up_addresses(const host_port& broker, int family);

/// Gives a socket that does not block and is closed on exec. It becomes writable when `connect_outcome` is known.
expected<int> begin_connect(const socket_address& address, const socket_options& options);

expected<void> connect_outcome(int socket);

} // namespace weir::detail::direct
