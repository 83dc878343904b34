// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

namespace weir::cli {

/// If the properties file is a pipe, as with `-F <(...)`, this keeps its text in memory for the life of the process and
/// makes `path` name that copy, so that it can be read more than once.
expected<void> keep_properties_file(std::string& path);

} // namespace weir::cli
