// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/configuration.hpp>
#include <weir/config/consumer_options.hpp>
#include <weir/protocol/finding.hpp>

namespace weir::cli {

/// Refuses wrong properties of a schema registry, if they name one or its classes. It does not connect.
expected<void> check_registry_properties(const configuration& described);

/// Asks each URL of the registry, and for the subjects of the options' topics. It blocks.
std::vector<finding> examine_registry(const configuration& described, const consumer_options& options);

} // namespace weir::cli
