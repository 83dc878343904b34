// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <memory>
#include <span>

namespace weir::detail::avro {

struct schema;

/// A parsed schema. It never changes, so threads may share it.
using schema_ptr = std::shared_ptr<const schema>;

/// Parses a schema. `references` are the texts of the schemas whose names it uses, each after those that it uses
/// itself. One may be given twice. Fails with `errc::invalid_option`.
expected<schema_ptr> parse_schema(std::string_view text, std::span<const std::string> references = {});

/// Gives the full name of a record, an enum or a fixed type, and an empty text for any other schema.
std::string_view full_name(const schema& parsed);

} // namespace weir::detail::avro
