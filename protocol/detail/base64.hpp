// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace weir::detail {

void append_base64(std::string& out, std::span<const std::byte> bytes);

std::string to_base64(std::string_view bytes);

/// Gives nothing unless all of `text` is base64, with its padding and without blanks.
std::optional<std::string> from_base64(std::string_view text);

/// These two use the alphabet for URLs. The first writes no padding, and the second needs none.
std::string to_base64url(std::string_view bytes);
std::optional<std::string> from_base64url(std::string text);

} // namespace weir::detail
