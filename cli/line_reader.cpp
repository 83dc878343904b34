// SPDX-License-Identifier: Apache-2.0
#include "line_reader.hpp"

#include <poll.h>
#include <unistd.h>

namespace weir::cli {

bool line_reader::fill(const std::atomic<bool>& stopping) {
  used_ = 0;
  buffer_.resize(65'536);
  ssize_t count = -1;
  for (pollfd input{STDIN_FILENO, POLLIN, 0}; count < 0 && !stopping;) {
    if (poll(&input, 1, 100) <= 0)
      continue;
    count = read(STDIN_FILENO, buffer_.data(), buffer_.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) {
      problem_ = {errno, std::generic_category()};
      break;
    }
  }
  buffer_.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return count > 0;
}

std::optional<std::string> line_reader::next_line(const std::atomic<bool>& stopping) {
  std::string line;
  while (!stopping && (used_ < buffer_.size() || fill(stopping))) {
    const auto end = std::min(buffer_.find('\n', used_), buffer_.size());
    const bool is_whole = end < buffer_.size();
    const auto part = std::string_view{buffer_}.substr(used_, end - used_);
    used_ = std::min(end + 1, buffer_.size());
    if (is_in_long_line_) {
      is_in_long_line_ = !is_whole;
      continue;
    }
    line += part.substr(0, most_bytes_ + 1 - line.size());
    is_in_long_line_ = !is_whole && line.size() > most_bytes_;
    if (is_whole || is_in_long_line_)
      return line;
  }
  return stopping || problem_ || line.empty() ? std::nullopt : std::optional{std::move(line)};
}

std::optional<std::string> line_reader::next(const std::atomic<bool>& stopping) {
  auto line = next_line(stopping);
  while (line && line->size() <= most_bytes_ && line->find_first_not_of(" \t\r") == std::string::npos)
    line = next_line(stopping);
  return line;
}

} // namespace weir::cli
