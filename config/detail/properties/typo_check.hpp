// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/sources.hpp>

namespace weir::detail::loading {

/// Finds the first name that is too new, fused line or unfilled template. Opens no file.
expected<void> check_for_typos(const source& written, const vocabulary& names, library_version version);

/// Names all unknown properties in one error. With `ignore_unknown_property`, those that can be the application's own
/// get one warning instead.
expected<void> check_unknown_names(const std::vector<source>& sources, const vocabulary& names,
                                   std::vector<std::string>& warnings);

} // namespace weir::detail::loading
