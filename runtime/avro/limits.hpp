// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/codec.hpp>

/// docs/avro.md states these limits.
namespace weir::detail::avro {

inline constexpr std::size_t max_schema_bytes = std::size_t{4} << 20U; ///< With its references.
inline constexpr std::size_t max_name_bytes = 1000;                    ///< Each name in a namespace has a copy of it.
inline constexpr std::size_t max_payload_bytes = max_codec_bytes;
inline constexpr std::size_t max_json_bytes = std::size_t{256} << 20U;

/// Of records, arrays and maps in a value.
inline constexpr std::size_t max_value_depth = max_codec_depth;
/// Of brackets in the text of a schema or a value. A record in a union takes four in a schema.
inline constexpr std::size_t max_json_depth = 4 * max_value_depth + 10;
/// Of types that two schemas have in common. Names can nest them more deeply than the text does.
inline constexpr std::size_t max_plan_depth = 500;

/// The fields, items and entries in a value. Its size is no bound on them, because some take no bytes.
inline constexpr std::size_t max_parts = 10'000'000;
inline constexpr std::size_t max_empty_items = 100'000;

/// Converting a decimal to text takes quadratic time, so the JSON form has one of a higher precision as bytes.
inline constexpr std::size_t max_decimal_digits = 1000;

} // namespace weir::detail::avro
