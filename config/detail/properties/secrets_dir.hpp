// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/sources.hpp>

namespace weir::detail::loading {

/// Reads a directory with one file for each property. Leaves out keys, certificates and whatever else a value there or
/// in `others` points to. A file that seems to be a mistyped property becomes an entry, for the check of names to find.
expected<std::vector<entry>> read_secrets_dir(const std::string& directory, const std::vector<source>& others,
                                              const vocabulary& names, std::vector<std::string>& warnings);

} // namespace weir::detail::loading
