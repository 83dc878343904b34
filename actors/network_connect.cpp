// SPDX-License-Identifier: Apache-2.0
// Connects to another node's control port.
#include <weir/actors/network.hpp>

#include <weir/actors/detail/control_relay.hpp>
#include <weir/protocol/type_ids.hpp>

#include <caf/all.hpp>
#include <caf/io/middleman.hpp>

namespace weir {

using namespace detail;

namespace {

/// Gives CAF a connection that the other side has admitted, and waits for CAF's handshake.
expected<caf::actor> find_actor(caf::actor_system& system, const std::shared_ptr<connection>& peer, std::uint16_t port,
                                milliseconds timeout) {
  auto ends = make_relay_ends(system);
  if (!ends)
    return fail(ends.error());
  with_control_threads(system, [peer, local = ends->local, silence = silence_limit(system)](control_threads& threads) {
    threads.outgoing.start(peer, [=] { relay(*peer, *local, silence); });
  });
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of the moved std::function.
  expected<caf::actor> found = fail(errc::unreachable, "no actor is published there");
  caf::scoped_actor self{system};
  seam::request(self, seam::protocol_broker(system), timeout, caf::connect_atom_v, std::move(ends->for_caf), port)
      .receive(
          [&](const caf::node_id&, const caf::strong_actor_ptr& remote, const std::set<std::string>&) {
            if (remote)
              found = caf::actor_cast<caf::actor>(remote);
          },
          [&](const caf::error& reason) {
            peer->cut();
            // CAF takes a connection for timed out at any heartbeat that comes before the peer's first answer, and a
            // listener with many new connections cuts the slow ones.
            const bool may_pass =
                reason == caf::sec::connection_timeout || reason == caf::sec::disconnect_during_handshake;
            found = fail(may_pass ? errc::try_later : errc::unreachable,
                         "CAF's handshake failed: " + seam::render(system, reason));
          });
  return found;
}

} // namespace

expected<caf::actor> connect(caf::actor_system& system, const std::string& address, std::chrono::milliseconds timeout) {
  const auto port = resolve_control_port(system, address, "connecting to");
  if (!port)
    return fail(port.error());
  const auto deadline = deadline_after(std::chrono::steady_clock::now(), timeout);
  for (auto left = timeout;;) {
    auto found = connect_to_port(*port, port_kind::commands, left).and_then([&](const auto& peer) {
      return find_actor(system, peer, port->at.port, std::min(left, forever));
    });
    if (found)
      return found;
    left = duration_cast<milliseconds>(deadline - std::chrono::steady_clock::now());
    if (found.error().code != errc::try_later || left.count() <= 0)
      return fail(cannot_connect(address, found.error()));
  }
}

} // namespace weir
