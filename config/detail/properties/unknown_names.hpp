// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/sources.hpp>

namespace weir::detail::loading {

/// Names all unknown properties in one error. With `ignore_unknown_property`, those that can be the application's own
/// get one warning instead.
expected<void> check_unknown_names(const std::vector<source>& sources, const vocabulary& names,
                                   std::vector<std::string>& warnings);

} // namespace weir::detail::loading
