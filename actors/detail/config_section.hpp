// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/load.hpp>

#include <caf/fwd.hpp>

namespace weir::detail {

/// Gives the entries under `name`, with the names of nested sections joined by dots. An empty name gives none.
expected<sourced_map> read_section(const caf::actor_system_config& config, const std::string& name);

} // namespace weir::detail
