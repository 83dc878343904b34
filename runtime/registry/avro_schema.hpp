// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/registry_type.hpp>
#include <weir/runtime/avro/schema.hpp>

namespace weir::detail::registry {

/// Parses an Avro schema with all that it refers to.
expected<avro::schema_ptr> parse_avro(const schema& given);

} // namespace weir::detail::registry
