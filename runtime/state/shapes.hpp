// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <string>
#include <string_view>

/// Works with the shapes that `shape_inspector` writes.
namespace weir::detail {

/// Says how a type has changed, or gives nothing if the stored bytes mean the same under both shapes. Renaming a field
/// or widening an integer is no change, but moving or narrowing one is. An empty shape fits any.
std::optional<std::string> shape_change(std::string_view stored, std::string_view present);

/// Shows a stored value as JSON. Gives nothing if the shape does not tell how. With `is_ordered`, the bytes are those
/// of a map's key.
std::optional<nlohmann::ordered_json> shaped_json(std::string_view shape, std::string_view bytes, bool is_ordered);

} // namespace weir::detail
