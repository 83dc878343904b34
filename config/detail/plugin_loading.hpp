// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/plugins.hpp>

namespace weir::detail {

/// Adds what shared objects register. A path is one of those, or a directory whose `*.so` files are. They stay loaded.
expected<void> load_plugins(const std::vector<std::string>& paths, plugins& target);

} // namespace weir::detail
