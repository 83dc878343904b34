// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <optional>
#include <string>

namespace weir::cli {

/// Reads commands from standard input, one a line.
class line_reader {
public:
  /// Gives the next line that is not blank, or nothing at the end of the input or once `stopping` is set. Of a line
  /// that is too long for a command, it keeps just enough to show that.
  std::optional<std::string> next(const std::atomic<bool>& stopping);

private:
  bool fill(const std::atomic<bool>& stopping);

  std::string buffer_;
  std::size_t used_ = 0;
};

} // namespace weir::cli
