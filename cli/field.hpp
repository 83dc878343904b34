// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/codec.hpp>

#include <variant>

namespace weir::cli {

/// A key or value whose type is chosen on the command line.
using field = std::variant<std::string, std::int32_t, std::int64_t, std::uint32_t, std::uint64_t, float, double, blob>;

/// In the order of `field`'s alternatives.
inline constexpr std::array<const char*, 8> field_types{"string", "int32",   "int64",   "uint32",
                                                        "uint64", "float32", "float64", "blob"};

/// `type` is one of `field_types`.
decoder<field> field_decoder(std::string_view type);

} // namespace weir::cli
