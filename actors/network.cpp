// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/network.hpp>

#include <weir/actors/detail/port_address.hpp>
#include <weir/config/values.hpp>
#include <weir/protocol/type_ids.hpp>
#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/network/port_listener.hpp>
#include <weir/runtime/network/relay.hpp>

#include <caf/all.hpp>
#include <caf/io/middleman.hpp>
#include <caf/io/scribe.hpp>
#include <caf/openssl/manager.hpp>

// CAF's own listeners take any number of connections, and let every peer send to any actor that it can guess. So Weir
// makes the connections, and relays those that it has admitted to CAF through a pair of sockets.
namespace weir {

using namespace detail;

namespace {

/// The threads that serve one actor system's control connections.
struct control_threads {
  std::vector<std::shared_ptr<port_listener>> listeners;
  connection_threads outgoing;
};

/// Runs `use` on the middleman's thread. That ends after CAF has closed its last socket, and these threads end with it.
void with_control_threads(caf::actor_system& system, std::function<void(control_threads&)> use) {
  system.middleman().run_later([use = std::move(use)] {
    // NOLINTNEXTLINE(clang-diagnostic-exit-time-destructors): it ends with the middleman's thread, not the process.
    thread_local control_threads threads;
    use(threads);
  });
}

template <class Value>
Value middleman_option(const caf::actor_system& system, const std::string& name) {
  return caf::get_or(system.config(), seam::option_name("middleman." + name), Value{});
}

/// CAF's connection timeout does not free a socket that has bytes left to send, and the system's destructor would wait
/// for that peer. CAF checks once a beat, and so comes first where it can.
milliseconds silence_limit(const caf::actor_system& system) {
  const auto beat = middleman_option<caf::timespan>(system, "heartbeat-interval");
  const auto timeout = middleman_option<caf::timespan>(system, "connection-timeout");
  return beat.count() > 0 && timeout.count() > 0 ? duration_cast<milliseconds>(timeout + 2 * beat) : forever;
}

expected<port_address> resolve_control_port(caf::actor_system& system, const std::string& address, const char* doing) {
  if (middleman_option<bool>(system, "manual-multiplexing"))
    return fail(errc::invalid_option,
                "control connections need the middleman's own thread; turn manual-multiplexing off");
  seam::close_broker_at_end(system);
  return resolve_port(system, address, doing);
}

/// The two ends of a relay.
struct relay_ends {
  caf::io::scribe_ptr for_caf;
  std::shared_ptr<connection> local;
};

expected<relay_ends> make_relay_ends(caf::actor_system& system) {
  auto ends = make_socket_pair();
  if (!ends)
    return fail(ends.error());
  return relay_ends{system.middleman().backend().new_scribe(ends->first.release()),
                    std::make_shared<connection>(std::move(ends->second))};
}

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

expected<void> use_network(caf::actor_system_config& config, const std::optional<tls_files>& tls) {
  seam::load_module<caf::io::middleman>(config);
  seam::use_random_node_id(config);
  // These close the control connection to a peer that is gone. Pools and regions have heartbeats of their own.
  config.set(seam::option_name("middleman.heartbeat-interval"), caf::timespan{std::chrono::seconds{1}});
  config.set(seam::option_name("middleman.connection-timeout"), caf::timespan{std::chrono::seconds{8}});
  if (!tls)
    return {};
  return pin_identity({tls->certificate, tls->key, tls->ca}, tls->key_password).map([&](const identity_paths& pinned) {
    seam::load_module<caf::openssl::manager>(config); // CAF 1.x knows its options only from here on.
    config.set(seam::option_name("openssl.certificate"), pinned.certificate);
    config.set(seam::option_name("openssl.key"), pinned.key);
    config.set(seam::option_name("openssl.cafile"), pinned.ca);
    config.set(seam::option_name("openssl.passphrase"), tls->key_password);
  });
}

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

expected<json_reply> ask(const caf::actor& consumer, std::string text, std::chrono::milliseconds timeout) {
  const auto unknown = [](errc code, const std::string& why) {
    return fail(code, why + ", so whether the command was carried out is unknown");
  };
  expected<json_reply> outcome = unknown(errc::timed_out, "there was no reply within " + format_duration(timeout));
  // CAF 0.17 leaves a request open when its connection is lost, but it does tell a monitor.
  caf::scoped_actor self{consumer.home_system()};
  self->monitor(consumer);
  seam::send(self, consumer, json_request{std::move(text)});
  const auto lost = [&] { outcome = unknown(errc::stopped, "the consumer has ended, or the connection is lost"); };
  self->receive(
      [&](const json_reply& reply) { outcome = reply; }, [&](const caf::down_msg&) { lost(); },
      [&](const caf::error&) { outcome = fail(errc::actor_failed, "the actor there is no consumer, or has ended"); },
      caf::after(timeout) >> [] {});
  return outcome;
}

} // namespace weir
