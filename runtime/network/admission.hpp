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

struct port_address {
  host_port at;
  tls_context tls; ///< Null without TLS.
};

struct port_rules {
  port_kind kind = port_kind::commands;
  tls_context tls{};
  std::vector<std::string> controllers{}; ///< The common names that may send commands.
  uid_t owner = geteuid();
};

/// The listener's side. A peer that is refused is told why. It fails with `errc::stopped` for one that says nothing.
/// With a `limit_reached`, it refuses all.
expected<void> admit(connection& peer, const port_rules& rules, std::optional<std::size_t> limit_reached);

/// The other side. No further try can cure `errc::denied` and `errc::unsupported`. An error gives the reason alone.
expected<std::shared_ptr<connection>> connect_to_port(const port_address& port, port_kind wanted, milliseconds timeout);

} // namespace weir::detail
