// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <atomic>
#include <string_view>

namespace weir::cli {

/// How far a write to standard output got.
struct write_result {
  std::size_t written = 0;
  expected<void> outcome; ///< A closed pipe is no error.
};

/// Writes lines, without a buffer. Once `stopping` is set, it gives up rather than wait for a reader.
write_result write_lines(std::string_view text, const std::atomic<bool>& stopping);

expected<void> print(std::string_view text);

} // namespace weir::cli
