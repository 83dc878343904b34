// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/avro/schema.hpp>

/// The JSON form of Avro's values, which docs/avro.md describes. A failure is an `errc::malformed_record` that names
/// the field, and leaves `out` as it was.
namespace weir::detail::avro {

/// Appends a payload as compact JSON that is safe for a terminal. Returns whether `from_json` gives the same value
/// back. It does not if a string is not UTF-8, or if an earlier branch of a union takes the same JSON.
expected<bool> to_json(const schema& writer, std::string_view payload, std::string& out);

/// Appends the payload for a JSON text.
expected<void> from_json(const schema& target, std::string_view text, std::string& out);

struct field;

/// Gives a field's default in the binary encoding. Throws a `refusal` with `code` if it does not fit the field's type.
std::string encode_default(const field& of, errc code);

} // namespace weir::detail::avro
