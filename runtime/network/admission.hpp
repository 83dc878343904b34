// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/network/connection.hpp>

#include <unistd.h>

#include <vector>

/// Decides who may use a port, on both sides of a new connection. The listener speaks first, with one line:
/// `weir1 <commands|nodes> <ok|denied|busy> <reason>`. A control port that admits a peer sends none, so that CAF's own
/// handshake comes first, and any CAF node can connect.
namespace weir::detail {

enum class port_kind : std::uint8_t { commands, nodes };

/// How long a new connection may take to say what it wants.
inline constexpr std::chrono::seconds opening_limit{10};

/// Where a port is, and the identity with which to connect to it.
struct port_address {
  host_port at;
  tls_context tls; ///< Null without TLS.
};

/// What a port is for, and who may connect to it.
struct port_rules {
  port_kind kind = port_kind::commands;
  tls_context tls{};
  std::vector<std::string> controllers{}; ///< The common names that may send commands.
  uid_t owner = geteuid();
};

/// Decides, on the listener's side, whether a peer may stay, and tells a refused one why. Fails with `errc::stopped`
/// for a peer that says nothing. With a `limit_reached`, it refuses every peer.
expected<void> admit(connection& peer, const port_rules& rules, std::optional<std::size_t> limit_reached);

/// Connects to a port, and waits until the listener admits the connection. No further try can cure `errc::denied` and
/// `errc::unsupported`. An error gives the reason alone.
expected<std::shared_ptr<connection>> connect_to_port(const port_address& port, port_kind wanted, milliseconds timeout);

} // namespace weir::detail
