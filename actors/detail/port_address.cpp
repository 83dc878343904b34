// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/detail/port_address.hpp>

#include <weir/protocol/detail/caf_seam.hpp>
#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

expected<port_address> resolve_port(caf::actor_system& system, const std::string& address, const char* doing) {
  if (!system.has_middleman())
    return fail(errc::invalid_option,
                "the actor system has no network; call weir::use_network(config) before it is made");
  return resolve_address(address).and_then([&](const host_port& found) -> expected<port_address> {
    if (system.has_openssl_manager() && seam::has_certificate(system.config())) {
      const auto option = [&system](const char* name) { return seam::openssl_option(system.config(), name); };
      const identity_paths files{option("certificate"), option("key"), option("cafile"), option("capath")};
      return load_identity(files, files, option("passphrase")).map([&](const tls_context& tls) {
        return port_address{found, tls};
      });
    }
    if (is_loopback(found.host))
      return port_address{found, nullptr};
    return fail(errc::invalid_option,
                fmt::format("{} {} goes beyond loopback, which needs mutual TLS; give a certificate, its key and a CA",
                            doing, printable(address)));
  });
}

error cannot_connect(const std::string& address, const error& reason) {
  return {reason.code, fmt::format("cannot connect to {}: {}", printable(address), reason.message)};
}

} // namespace weir::detail
