// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/avro/node.hpp>
#include <weir/runtime/avro/wire.hpp>

namespace weir::detail::avro {

/// A default in a schema has logical types as their base types, and bytes as the code points up to 255.
enum class json_form : std::uint8_t { value, schema_default };

/// Writes a value of a type that holds no other. Returns false, and writes nothing, if it is no value of that type.
bool write_json_leaf(output& out, const node& type, const json_tree& value, json_form notation);

/// Says which JSON the type takes, as in `true or false`.
std::string wanted_json(const node& type, json_form notation);

} // namespace weir::detail::avro
