// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/avro/binding.hpp>

namespace weir::detail::avro {

struct read_plan;

/// The steps that read one writer's schema into one type. They never change, so threads may share them.
using read_plan_ptr = std::shared_ptr<const read_plan>;

/// Resolves a writer's schema against the type's own. Fails with an `errc::schema_mismatch` that names the field.
expected<read_plan_ptr> plan_reading(schema_ptr writer, binding_ptr reader);

/// Decodes what follows a record's schema id into `out`, which points to an object of the bound type and may hold an
/// earlier value. If the whole schema is `bytes`, the payload has no length, as Confluent's serialisers write it.
///
/// Fails with `errc::malformed_record`, or with `errc::schema_mismatch` if the value takes a branch of a union or a
/// symbol that the type lacks.
expected<void> decode(const read_plan& plan, std::string_view payload, void* out);

} // namespace weir::detail::avro
