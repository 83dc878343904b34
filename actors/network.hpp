// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/commands.hpp>
#include <weir/protocol/error.hpp>

#include <caf/fwd.hpp>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

/// Lets other CAF nodes send requests to a consumer's actor. An address is `HOST:PORT`, or `PORT` for 127.0.0.1.
namespace weir {

/// PEM files for mutual TLS. A peer is trusted if `ca` has signed its certificate, whatever its host name.
struct tls_files {
  std::string certificate; ///< This node's, and then its chain.
  std::string key;
  std::string ca;
  std::string key_password{};
};

/// Loads CAF's middleman and, with `tls`, its OpenSSL module. Call it before the actor system is made. It reads and
/// checks the files once.
expected<void> use_network(caf::actor_system_config& config, const std::optional<tls_files>& tls = std::nullopt);

/// Returns the port, which the system chooses if the address has 0. Only with TLS may it be other than loopback.
/// Without TLS, only this user and root may connect. With TLS they need this node's own certificate, and anybody else
/// one whose common name is among `controllers`.
expected<std::uint16_t> publish(const caf::actor& target, const std::string& address,
                                const std::vector<std::string>& controllers = {});

/// Blocks until it has the actor that is published there. Only with TLS may the address be other than loopback.
expected<caf::actor> connect(caf::actor_system& system, const std::string& address,
                             std::chrono::milliseconds timeout = std::chrono::seconds{10});

/// Sends a JSON request to a consumer's actor, and blocks until it has the reply. It fails if the connection is lost or
/// the time is up; whether the request was carried out is then unknown.
expected<json_reply> ask(const caf::actor& consumer, std::string text, std::chrono::milliseconds timeout);

} // namespace weir
