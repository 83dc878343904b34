// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/network.hpp>

#include <weir/config/values.hpp>
#include <weir/protocol/text.hpp>
#include <weir/protocol/type_ids.hpp>
#include <weir/runtime/network/address.hpp>
#include <weir/runtime/network/node_identity.hpp>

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

} // namespace

expected<void> use_network(caf::actor_system_config& config, const std::optional<tls_files>& tls) {
  seam::load_module<caf::io::middleman>(config);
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

expected<std::uint16_t> publish(const caf::actor& target, const std::string& address) {
  auto& system = target.home_system();
  return prepare_for(system, address, "listening on").and_then([&](const host_port& at) -> expected<std::uint16_t> {
    const auto port = has_mutual_tls(system) ? caf::openssl::publish(target, at.port, at.host.c_str(), true)
                                             : system.middleman().publish(target, at.port, at.host.c_str(), true);
    if (!port)
      return fail(
          errc::client_failed,
          fmt::format("cannot listen on {}: the port is in use or reserved, or the address is not this machine's",
                      printable(address)));
    return *port;
  });
}

expected<caf::actor> connect(caf::actor_system& system, const std::string& address, std::chrono::milliseconds timeout) {
  return prepare_for(system, address, "connecting to").and_then([&](const host_port& at) {
    const bool is_secure = has_mutual_tls(system);
    std::string cause = "no actor is published there";
    caf::actor found;
    // CAF's own remote_actor would wait for ever for a peer that says nothing.
    caf::scoped_actor self{system};
    seam::request(self, is_secure ? system.openssl_manager().actor_handle() : system.middleman().actor_handle(),
                  timeout, caf::connect_atom_v, at.host, at.port)
        .receive([&](const caf::node_id&, const caf::strong_actor_ptr& remote,
                     const std::set<std::string>&) { found = caf::actor_cast<caf::actor>(remote); },
                 [&](const caf::error& reason) {
                   cause = reason == caf::sec::request_timeout ? "it did not answer within " + format_duration(timeout)
                                                               : "it ended the connection";
                   cause += is_secure ? "; both sides need TLS, and a certificate from the other's CA; the listener's "
                                        "must allow serverAuth"
                                      : "; it may need TLS, or be no CAF node";
                   if (reason == caf::sec::cannot_connect_to_node)
                     cause = is_secure ? "nothing listens there, or TLS failed" : "nothing listens there";
                 });
    return found ? expected<caf::actor>{found}
                 : fail(errc::unreachable, fmt::format("cannot connect to {}: {}", printable(address), cause));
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
