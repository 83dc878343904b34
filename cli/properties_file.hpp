// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>

namespace weir::cli {

/// If the properties file is a pipe, as with `-F <(...)`, this keeps its text in memory for the life of the process and
/// names that copy instead, so that it can be read more than once.
expected<void> keep_properties_file(consumer_options& options);

} // namespace weir::cli
