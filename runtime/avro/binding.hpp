// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/avro/shape.hpp>
#include <weir/runtime/avro/schema.hpp>

namespace weir::detail::avro {

struct binding;

/// A C++ type with its own schema, which it is known to fit. It never changes, so threads may share it.
using binding_ptr = std::shared_ptr<const binding>;

/// Checks a type, given as `describe<T>`, against its schema. A mismatch is an `errc::invalid_option` that names the
/// field.
expected<binding_ptr> bind_type(schema_ptr own, const shape_source& type);

} // namespace weir::detail::avro
