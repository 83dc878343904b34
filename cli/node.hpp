// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/type_ids.hpp>

#include <caf/actor_system_config.hpp>

namespace weir::cli {

/// The configuration of the command's actor system.
struct node_config : caf::actor_system_config {
  node_config() {
    use_work_sharing(*this);
    register_types(*this);
  }
};

} // namespace weir::cli
