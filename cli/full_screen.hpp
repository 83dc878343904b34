// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <termios.h>

#include <vector>

namespace weir::cli {

/// The terminal's alternate screen, with keys that need no Enter.
class full_screen {
public:
  full_screen();
  full_screen(const full_screen&) = delete;
  full_screen& operator=(const full_screen&) = delete;
  ~full_screen();

  /// The present width and height.
  static std::pair<std::size_t, std::size_t> size();

  /// Replaces what the screen shows. The lines must be printable, and fit.
  static expected<void> show(const std::vector<std::string>& lines);

  /// Waits briefly for a key, and returns whether it was `q`, or the input has ended.
  [[nodiscard]] bool wants_to_quit() const;

private:
  termios before_{};
  bool has_keys_;
};

} // namespace weir::cli
