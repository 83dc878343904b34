// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/library_version.hpp>

namespace weir::detail::kafka {

library_version loaded_version();

} // namespace weir::detail::kafka
