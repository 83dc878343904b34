// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>

/// docs/options.md states these.
namespace weir::detail::loading {

constexpr std::size_t mebibyte = std::size_t{1} << 20U;
constexpr std::size_t max_text_size = mebibyte; ///< Of a properties file, and of one value.
constexpr std::size_t max_store_size = 4 * mebibyte;
constexpr std::size_t max_entries = 1000; ///< In one file or directory.
constexpr std::size_t max_references = 1000;
constexpr std::size_t max_expanded_size = 4 * mebibyte; ///< Of all references together.
constexpr int max_nesting = 8;

} // namespace weir::detail::loading
