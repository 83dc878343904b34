// SPDX-License-Identifier: Apache-2.0
#include "line_reader.hpp"

#include <weir/protocol/commands.hpp>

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
    if (count < 0 && errno != EINTR && errno != EAGAIN)
      break;
  }
  buffer_.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return count > 0;
}

std::optional<std::string> line_reader::next(const std::atomic<bool>& stopping) {
  std::string line;
  for (bool has_more = true; has_more && !stopping;) {
    has_more = used_ < buffer_.size() || fill(stopping);
    const auto end = std::min(buffer_.find('\n', used_), buffer_.size());
    line.append(buffer_, used_, std::min(end - used_, most_command_bytes + 1 - line.size()));
    used_ = std::min(end + 1, buffer_.size());
    if (has_more && end == buffer_.size())
      continue;
    if (!stopping && (line.size() > most_command_bytes || line.find_first_not_of(" \t\r") != std::string::npos))
      return line;
    line.clear();
  }
  return std::nullopt;
}

} // namespace weir::cli
