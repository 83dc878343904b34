// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/type_ids.hpp>

#include <caf/all.hpp>

namespace weir {

void register_types(caf::actor_system_config& config) {
  register_block<caf::id_block::weir>(config);
}

expected<void> detail::require_types() {
  if (seam::is_usable<caf::id_block::weir>())
    return {};
  return fail(errc::invalid_option,
              "CAF does not know Weir's messages; call weir::register_types(config) before the actor system is made");
}

caf::error to_caf(const error& reason) {
  return detail::seam::make_error(reason.code, reason.message);
}

error from_caf(const caf::actor_system& system, const caf::error& reason) {
  if (reason == caf::none)
    return {errc::actor_failed, "it ended normally"};
  if (detail::seam::has_category<errc>(reason) && reason.context().match_elements<std::string>())
    return {static_cast<errc>(reason.code()), reason.context().get_as<std::string>(0)};
  return {errc::actor_failed, detail::seam::render(system, reason)};
}

} // namespace weir
