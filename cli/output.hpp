// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <atomic>
#include <chrono>
#include <optional>
#include <string_view>

namespace weir::cli {

/// How far a write to standard output got.
struct write_result {
  std::size_t written = 0;
  expected<void> outcome; ///< A closed pipe is no error.
};

/// Standard output, without a buffer. It waits for a slow reader until it is stopped.
class standard_output {
public:
  standard_output();

  /// Writes `text`. After a stop it only finishes the line that it has begun, unless the output is a file. A line
  /// may span several calls.
  write_result write_lines(std::string_view text);

  /// Waits until the reader has taken the last `written` bytes out of a pipe or socket, has gone, or is late after a
  /// stop. Returns how many of them it is known to have taken.
  std::size_t await_reader(std::size_t written);

  /// Ends the wait for a slow reader within three seconds. Any thread may call this.
  void stop() { is_stopped_ = true; }

private:
  enum class file_kind : std::uint8_t { regular, pipe, socket, other };

  [[nodiscard]] std::size_t unread_bytes() const;
  bool is_reader_late();

  file_kind kind_ = file_kind::regular;
  std::atomic<bool> is_stopped_ = false;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  bool is_broken_ = false;
  bool is_between_lines_ = true;
};

/// Writes `text` to standard output. A closed pipe is no error.
expected<void> print(std::string_view text);

} // namespace weir::cli
