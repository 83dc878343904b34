// SPDX-License-Identifier: Apache-2.0
// Loads the modules of CAF that a network needs, and sets up TLS.
#include <weir/actors/network.hpp>

#include <weir/protocol/detail/caf_seam.hpp>
#include <weir/runtime/network/admission.hpp>

#include <caf/all.hpp>
#include <caf/io/middleman.hpp>
#include <caf/openssl/manager.hpp>

namespace weir {

using namespace detail;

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

} // namespace weir
