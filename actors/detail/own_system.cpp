// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/detail/own_system.hpp>

#include <weir/protocol/type_ids.hpp>

#include <mutex>

namespace weir::detail {

std::shared_ptr<caf::actor_system> make_own_system() {
  struct configured_system {
    caf::actor_system_config config; ///< CAF keeps a reference to it.
    std::optional<caf::actor_system> system;
  };
  const auto own = std::make_shared<configured_system>();
  use_work_sharing(own->config);
  static std::mutex registering; // CAF 1.x keeps its types in a global table without a lock.
  const std::scoped_lock lock{registering};
  register_types(own->config);
  return {own, &own->system.emplace(own->config)};
}

} // namespace weir::detail
