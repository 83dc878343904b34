// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/avro/binding.hpp>

namespace weir::detail::avro {

struct write_plan;

/// The steps that write one type in one schema. They never change, so threads may share them.
using write_plan_ptr = std::shared_ptr<const write_plan>;

/// Plans to write the type in `target`, which is its own schema or another version of it. Fails with an
/// `errc::schema_mismatch` that names the field, also if `target` lacks a field and would lose its value.
expected<write_plan_ptr> plan_writing(binding_ptr source, schema_ptr target);

/// Appends the payload for `value`, which points to an object of the bound type. A failure leaves `out` as it was. It
/// is an `errc::malformed_record`, or an `errc::schema_mismatch` if `target` lacks the value's branch or symbol.
expected<void> encode(const write_plan& plan, const void* value, std::string& out);

} // namespace weir::detail::avro
