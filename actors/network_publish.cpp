// SPDX-License-Identifier: Apache-2.0
// Opens a control port for an actor.
#include <weir/actors/network.hpp>

#include <weir/actors/detail/control_relay.hpp>
#include <weir/protocol/type_ids.hpp>
#include <weir/runtime/base/logger.hpp>

#include <caf/all.hpp>
#include <caf/io/middleman.hpp>

namespace weir {

using namespace detail;

expected<std::uint16_t> publish(const caf::actor& target, const std::string& address,
                                const std::vector<std::string>& controllers) {
  auto& system = target.home_system();
  const auto port = resolve_control_port(system, address, "listening on");
  if (!port)
    return fail(port.error());
  if (!controllers.empty() && !port->tls)
    return fail(errc::invalid_option, "the names that may send commands are those of certificates, which needs mutual "
                                      "TLS; give a certificate, its key and a CA");
  if (std::ranges::find(controllers, "") != controllers.end())
    return fail(errc::invalid_option, "a name that may send commands is empty; give a certificate's common name");
  const auto serve = [&system, target, broker = seam::protocol_broker(system),
                      silence = silence_limit(system)](const std::shared_ptr<connection>& peer) {
    if (auto ends = make_relay_ends(system)) {
      seam::send_anonymously(
          broker, caf::make_message(caf::publish_atom_v, std::move(ends->for_caf), local_port(peer->socket()),
                                    caf::actor_cast<caf::strong_actor_ptr>(target), std::set<std::string>{}));
      relay(*peer, *ends->local, silence);
    }
  };
  return port_listener::open(port->at, {port_kind::commands, port->tls, controllers},
                             {serve, [log = logger{nullptr}](const std::string& line) { log.warn(line); }})
      .map([&system](const std::shared_ptr<port_listener>& listener) {
        with_control_threads(system, [listener](control_threads& threads) { threads.listeners.push_back(listener); });
        // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of the moved std::function.
        return listener->port();
      });
}

} // namespace weir
