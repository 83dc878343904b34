// SPDX-License-Identifier: Apache-2.0
#include "output.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <system_error>

namespace weir::cli {

namespace {

bool may_block() {
  struct stat about{};
  return fstat(STDOUT_FILENO, &about) == 0 && !S_ISREG(about.st_mode);
}

/// A pipe that is ready takes this much at once, so a write neither blocks nor, unless a line is longer, splits one.
std::string_view next_piece(std::string_view text) {
  const auto piece = text.substr(0, PIPE_BUF);
  const auto end = piece.rfind('\n');
  return end == std::string_view::npos ? piece : piece.substr(0, end + 1);
}

bool is_ready(int timeout) {
  pollfd output{STDOUT_FILENO, POLLOUT, 0};
  return poll(&output, 1, timeout) > 0;
}

} // namespace

write_result write_lines(std::string_view text, const std::atomic<bool>& stopping) {
  static const bool is_stream = may_block();
  write_result result;
  while (result.written < text.size()) {
    const auto rest = text.substr(result.written);
    if (is_stream && !is_ready(100)) {
      if (stopping)
        break;
      continue;
    }
    const auto piece = is_stream ? next_piece(rest) : rest;
    if (const auto count = write(STDOUT_FILENO, piece.data(), piece.size()); count >= 0) {
      result.written += static_cast<std::size_t>(count);
    } else if (errno != EINTR && errno != EAGAIN) {
      if (errno != EPIPE)
        result.outcome =
            fail(errc::actor_failed, "cannot write to standard output: " + std::generic_category().message(errno));
      break;
    }
  }
  return result;
}

expected<void> print(std::string_view text) {
  return write_lines(text, std::atomic<bool>{false}).outcome;
}

} // namespace weir::cli
