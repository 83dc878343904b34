// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/commands.hpp>
#include <weir/protocol/error.hpp>

#include <caf/fwd.hpp>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

/// \file
/// Lets other CAF nodes send requests to a consumer's actor. An address is `HOST:PORT`, or `PORT` for 127.0.0.1.

namespace weir {

/// PEM files for mutual TLS. A peer is trusted if `ca` has signed its certificate, whatever its host name.
struct tls_files {
  std::string certificate;    ///< The path of this node's certificate, which its chain may follow.
  std::string key;            ///< The path of the certificate's private key.
  std::string ca;             ///< The path of the certificates that sign those of trusted peers.
  std::string key_password{}; ///< The password of `key`, or empty if the key is not encrypted.
};

/// Loads CAF's middleman and, with `tls`, its OpenSSL module. Call it before the actor system is made. It reads the TLS
/// files once, and fails if they cannot be read or do not fit together.
expected<void> use_network(caf::actor_system_config& config, const std::optional<tls_files>& tls = std::nullopt);

/// Lets other nodes send messages to `target` at `address`, until the actor system ends. Returns the port, which the
/// operating system chooses if the address has port 0.
///
/// Without TLS, the address must be loopback, and only this user and root may connect. With TLS, this user and root
/// need this node's own certificate, and anybody else needs one whose common name is among `controllers`.
expected<std::uint16_t> publish(const caf::actor& target, const std::string& address,
                                const std::vector<std::string>& controllers = {});

/// Returns the actor that `publish` has put at `address`, and blocks for up to `timeout`. Without TLS, the address must
/// be loopback.
expected<caf::actor> connect(caf::actor_system& system, const std::string& address,
                             std::chrono::milliseconds timeout = std::chrono::seconds{10});

/// Sends the JSON request `text` to a consumer's actor, and blocks until it has the reply. It fails if the connection
/// is lost or `timeout` has passed; whether the request was carried out is then unknown.
expected<json_reply> ask(const caf::actor& consumer, std::string text, std::chrono::milliseconds timeout);

} // namespace weir
