// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/network/admission.hpp>

#include <caf/fwd.hpp>

namespace weir::detail {

/// Resolves an address, and adds the TLS identity of `system`. It refuses a system without a network, and an address
/// beyond loopback without TLS. `doing` begins that error, such as `listening on`.
expected<port_address> resolve_port(caf::actor_system& system, const std::string& address, const char* doing);

/// Names the address in an error of `connect_to_port`.
error cannot_connect(const std::string& address, const error& reason);

} // namespace weir::detail
