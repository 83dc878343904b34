// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <cstddef>

namespace weir::detail::loading {

/// Reads a file or a pipe of up to `limit` bytes. An error gives the reason alone, without the path.
expected<std::string> read_file(const std::string& path, std::size_t limit);

/// Reads as `read_file` does, but refuses pipes and devices, which could keep it waiting.
expected<std::string> read_regular_file(const std::string& path, std::size_t limit);

// The limits on what is read. docs/options.md states them.
constexpr std::size_t mebibyte = std::size_t{1} << 20U;
constexpr std::size_t max_text_size = mebibyte; ///< Of a properties file, and of one value.
constexpr std::size_t max_store_size = 4 * mebibyte;
constexpr std::size_t max_entries = 1000; ///< In one file or directory.
constexpr std::size_t max_references = 1000;
constexpr std::size_t max_expanded_size = 4 * mebibyte; ///< Of all references together.
constexpr int max_nesting = 8;

} // namespace weir::detail::loading
