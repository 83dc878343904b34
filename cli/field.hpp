// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/codec.hpp>
#include <weir/protocol/error.hpp>

#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace weir::cli {

/// A key or value whose type is chosen on the command line.
using field = std::variant<std::string, std::int32_t, std::int64_t, std::uint32_t, std::uint64_t, float, double, blob>;

/// The names of the types on the command line, in the order of `field`'s alternatives. The last stands for the JSON
/// of a schema registry's record, which is held as a string.
inline constexpr std::array<const char*, 9> field_types{"string",  "int32",   "int64", "uint32",  "uint64",
                                                        "float32", "float64", "blob",  "registry"};

using field_decoder = expected<void> (*)(std::string_view bytes, field& out);

/// Returns the decoder for `given`, or else for `configured`, or else for `string`. A type is empty, or one of
/// `field_types`.
field_decoder decoder_for(std::string_view given, std::string_view configured);

/// A `field` whose text or bytes stay where they are.
using field_view = std::variant<std::string_view, std::span<const std::byte>, field>;

/// Does what `decoder` does, without a copy. A null key or value stays null.
expected<std::optional<field_view>> view_field(field_decoder decoder, std::optional<std::string_view> bytes);

/// Whether one of `field_types` is a number.
bool is_number_type(std::string_view type);

/// Gives Kafka's bytes for the text that `weir consume` prints for a key or value of this type, which is one of
/// `field_types`. An error says what the text must be, as in `a whole number from 0 to 4294967295`.
expected<std::string> encode_field(std::string_view text, std::string_view type);

} // namespace weir::cli
