// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/commands.hpp>

#include <atomic>
#include <optional>
#include <string>
#include <system_error>

namespace weir::cli {

/// Reads standard input. Of a line that has more than `most_bytes`, it keeps just enough to show that.
class line_reader {
public:
  explicit line_reader(std::size_t most_bytes = most_command_bytes) : most_bytes_{most_bytes} {}

  /// Gives nothing at the end of the input, or once `stopping` is set.
  std::optional<std::string> next_line(const std::atomic<bool>& stopping);
  /// The same, but it passes over blank lines.
  std::optional<std::string> next(const std::atomic<bool>& stopping);

  /// Why the input has ended early, if it has.
  [[nodiscard]] std::error_code problem() const { return problem_; }

private:
  bool fill(const std::atomic<bool>& stopping);

  std::size_t most_bytes_;
  bool is_in_long_line_ = false;
  std::error_code problem_;
  std::string buffer_;
  std::size_t used_ = 0;
};

} // namespace weir::cli
