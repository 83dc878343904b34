// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/commands.hpp>

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <system_error>

namespace weir::cli {

/// Reads the bytes of a pipe or socket on standard input without taking them out of it.
class input_peeker {
public:
  input_peeker() = default;
  input_peeker(const input_peeker&) = delete;
  input_peeker& operator=(const input_peeker&) = delete;
  ~input_peeker();

  /// Returns what a `read` that does not block would return, and sets `errno` likewise.
  ssize_t peek(std::span<char> into);

private:
  std::array<int, 2> copy_{-1, -1}; ///< A pipe has no `MSG_PEEK`, so `tee` copies its bytes into this second pipe.
};

/// Splits standard input into lines. Of a line that has more than `max_bytes`, it keeps just enough to show that.
class line_reader {
public:
  explicit line_reader(std::size_t max_bytes = max_command_bytes) : max_bytes_{max_bytes} {}

  /// Returns the next line. Returns nothing at the end of the input, or once `may_read` is false and the buffer holds
  /// no whole line.
  std::optional<std::string> next_line(const std::function<bool()>& may_read);

  /// Returns the next line that is not blank. Returns nothing at the end of the input, or once `stopping` is set.
  std::optional<std::string> next(const std::atomic<bool>& stopping);

  /// Waits for the first bytes of a pipe or socket, and leaves them there. Gives nothing for any other input.
  std::string peek(const std::function<bool()>& may_wait);

  /// Makes the reader leave bytes in a pipe or socket until their lines are safe, because the writer may count what has
  /// left as done. `are_safe` waits for the lines that were returned so far. If it returns false, reading ends.
  void leave_in_pipe(std::function<bool()> are_safe) { are_safe_ = std::move(are_safe); }

  /// Removes from the pipe what is left there of the input's first `count` lines. Call it when sending has ended.
  void take_lines(std::int64_t count);

  /// Whether it has seen the end of the input. A line that is given after that had no line end.
  [[nodiscard]] bool has_ended() const { return has_ended_; }

  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

  /// Why the input has ended early, if it has.
  [[nodiscard]] std::error_code problem() const { return problem_; }

private:
  bool fill(const std::function<bool()>& may_read);
  void take_bytes(std::size_t count);

  std::size_t max_bytes_;
  bool is_in_long_line_ = false;
  bool has_ended_ = false;
  std::uint64_t bytes_read_ = 0;
  std::error_code problem_;
  input_peeker peeker_;
  std::string storage_;
  std::string_view buffer_; ///< The part of `storage_` that the last read has filled.
  std::size_t used_ = 0;
  std::function<bool()> are_safe_;
  bool is_buffer_in_pipe_ = false;
  std::int64_t lines_taken_ = 0; ///< The lines that have left the pipe.
};

} // namespace weir::cli
