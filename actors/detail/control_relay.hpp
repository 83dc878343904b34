// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/port_address.hpp>
#include <weir/runtime/network/port_listener.hpp>
#include <weir/runtime/network/relay.hpp>

#include <caf/io/scribe.hpp>

namespace weir::detail {

/// The threads that serve one actor system's control connections.
struct control_threads {
  std::vector<std::shared_ptr<port_listener>> listeners;
  connection_threads outgoing;
};

/// Runs `use` on the middleman's thread. That thread ends after CAF has closed its last socket, and the control threads
/// end with it.
void with_control_threads(caf::actor_system& system, std::function<void(control_threads&)> use);

/// How long a relay waits for a silent peer. CAF's connection timeout does not free a socket that has bytes left to
/// send, and the system's destructor would wait for that peer. The limit is two heartbeats longer than CAF's timeout,
/// so that CAF closes the connection first where it can.
milliseconds silence_limit(const caf::actor_system& system);

/// Calls `resolve_port`, after checking that the middleman has a thread of its own.
expected<port_address> resolve_control_port(caf::actor_system& system, const std::string& address, const char* doing);

/// The socket pair between CAF and a relay.
///
/// CAF's own listeners take any number of connections, and let every peer send to any actor that it can guess. So Weir
/// makes the connections, and relays those that it has admitted to CAF.
struct relay_ends {
  caf::io::scribe_ptr for_caf;
  std::shared_ptr<connection> local;
};

expected<relay_ends> make_relay_ends(caf::actor_system& system);

} // namespace weir::detail
