// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/sources.hpp>

namespace weir::detail::loading {

/// Finds the first name that is too new, fused line or unfilled template. Opens no file.
expected<void> check_for_typos(const source& written, const vocabulary& names, library_version version);

} // namespace weir::detail::loading
