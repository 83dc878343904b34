// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/network.hpp>

#include <weir/config/values.hpp>
#include <weir/protocol/text.hpp>
#include <weir/protocol/type_ids.hpp>
#include <weir/runtime/network/address.hpp>
#include <weir/runtime/network/node_identity.hpp>
#include <weir/runtime/network/socket_watch.hpp>

#include <caf/all.hpp>
#include <caf/io/middleman.hpp>
#include <caf/openssl/manager.hpp>
#include <caf/openssl/publish.hpp>
#include <spdlog/fmt/fmt.h>

namespace weir {

using namespace detail;

namespace {

bool has_mutual_tls(caf::actor_system& system) {
  return system.has_openssl_manager() && seam::has_certificate(system.config());
}

/// CAF's connection timeout does not free a socket that has bytes left to send, or whose TLS handshake is under way,
/// and the system's destructor would wait for that peer. CAF lists such sockets nowhere, so they are found by their
/// address.
void watch_connections(caf::actor_system& system, socket_end end, const host_port& address) {
  const auto option = [&system](const std::string& name, auto fallback) {
    return caf::get_or(system.config(), seam::option_name("middleman." + name), fallback);
  };
  const auto beat = option("heartbeat-interval", caf::timespan{});
  const auto timeout = option("connection-timeout", caf::timespan{});
  if (beat.count() <= 0 || timeout.count() <= 0 || option("manual-multiplexing", false))
    return;
  // CAF checks once a beat, and so comes first where it can.
  const auto limit = duration_cast<std::chrono::milliseconds>(timeout + 2 * beat);
  system.middleman().run_later([limit, end, address] {
    // NOLINTNEXTLINE(clang-diagnostic-exit-time-destructors): it ends with the network's thread, not with the process.
    thread_local socket_watch watch{limit}; // One for each system, which lasts until its last socket is closed.
    watch.add(end, address);
  });
}

/// Readies `system` for a connection. Gives the address with its host as a number, so that CAF uses the one that was
/// checked.
expected<host_port> prepare_for(caf::actor_system& system, const std::string& text, const char* doing) {
  if (!system.has_middleman())
    return fail(errc::invalid_option,
                "the actor system has no network; call weir::use_network(config) before it is made");
  seam::close_broker_at_end(system);
  return resolve_address(text).and_then([&](const host_port& found) -> expected<host_port> {
    if (is_loopback(found.host) || has_mutual_tls(system))
      return found;
    return fail(errc::invalid_option,
                fmt::format("{} {} goes beyond loopback, which needs mutual TLS; give a certificate, its key and a CA",
                            doing, printable(text)));
  });
}

/// CAF's own `remote_actor` would wait for ever for a peer that says nothing.
tl::expected<caf::actor, caf::error> find_actor(caf::actor_system& system, const host_port& at,
                                                std::chrono::milliseconds timeout) {
  using std::chrono::steady_clock;
  const auto middleman =
      has_mutual_tls(system) ? system.openssl_manager().actor_handle() : system.middleman().actor_handle();
  caf::scoped_actor self{system};
  const auto start = steady_clock::now();
  for (auto left = timeout; left.count() > 0;
       left = timeout - duration_cast<std::chrono::milliseconds>(steady_clock::now() - start)) {
    tl::expected<caf::actor, caf::error> found;
    seam::request(self, middleman, left, caf::connect_atom_v, at.host, at.port)
        .receive([&](const caf::node_id&, const caf::strong_actor_ptr& remote,
                     const std::set<std::string>&) { found = caf::actor_cast<caf::actor>(remote); },
                 [&](const caf::error& reason) { found = tl::unexpected{reason}; });
    // CAF takes a connection for timed out at any heartbeat that comes before the peer's first answer.
    if (found || found.error() != caf::sec::connection_timeout)
      return found;
  }
  return tl::unexpected{caf::error{caf::sec::request_timeout}};
}

std::string explain_failed_connect(const caf::error& reason, bool is_secure, std::chrono::milliseconds timeout) {
  if (reason == caf::sec::cannot_connect_to_node)
    return is_secure ? "nothing listens there, or TLS failed" : "nothing listens there";
  return (reason == caf::sec::request_timeout ? "it did not answer within " + format_duration(timeout)
                                              : "it ended the connection") +
         (is_secure
              ? "; both sides need TLS, and a certificate from the other's CA; the listener's must allow serverAuth"
              : "; it may need TLS, or be no CAF node");
}

} // namespace

expected<void> use_network(caf::actor_system_config& config, const std::optional<tls_files>& tls) {
  seam::load_module<caf::io::middleman>(config);
  seam::use_random_node_id(config);
  // These close the connection to a peer that is gone. Pools and regions notice that sooner, by heartbeats of their
  // own.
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
                                const std::vector<std::string>& /*controllers*/) {
  auto& system = target.home_system();
  return prepare_for(system, address, "listening on").and_then([&](const host_port& at) -> expected<std::uint16_t> {
    const auto port = has_mutual_tls(system) ? caf::openssl::publish(target, at.port, at.host.c_str(), true)
                                             : system.middleman().publish(target, at.port, at.host.c_str(), true);
    if (!port)
      return fail(
          errc::client_failed,
          fmt::format("cannot listen on {}: the port is in use or reserved, or the address is not this machine's",
                      printable(address)));
    watch_connections(system, socket_end::local, {at.host, *port});
    return *port;
  });
}

expected<caf::actor> connect(caf::actor_system& system, const std::string& address, std::chrono::milliseconds timeout) {
  return prepare_for(system, address, "connecting to").and_then([&](const host_port& at) {
    watch_connections(system, socket_end::peer, at);
    const auto found = find_actor(system, at, timeout);
    return found && *found
               ? expected<caf::actor>{*found}
               : fail(errc::unreachable,
                      fmt::format("cannot connect to {}: {}", printable(address),
                                  found ? "no actor is published there"
                                        : explain_failed_connect(found.error(), has_mutual_tls(system), timeout)));
  });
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
