// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "checks.hpp"

#include <weir/actors/network.hpp>
#include <weir/protocol/type_ids.hpp>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

namespace weir::test {

/// An actor system with a network.
struct other_node {
  explicit other_node(const std::optional<tls_files>& tls = std::nullopt) : system{prepare(config, tls)} {}

  static caf::actor_system_config& prepare(caf::actor_system_config& target, const std::optional<tls_files>& tls) {
    use_work_sharing(target);
    register_types(target);
    must(use_network(target, tls));
    return target;
  }

  caf::actor_system_config config;
  caf::actor_system system;
};

} // namespace weir::test
