// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/registry/options.hpp>
#include <weir/runtime/registry/property_reader.hpp>

namespace weir::detail::registry {

/// Reads `basic.auth.*`, `bearer.auth.*` and `request.header.*`. `kafka_tokens` is the Kafka client's provider.
login_options read_login(property_reader& given, const token_provider& kafka_tokens);

} // namespace weir::detail::registry
