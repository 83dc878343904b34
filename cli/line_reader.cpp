// SPDX-License-Identifier: Apache-2.0
#include "line_reader.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace weir::cli {

std::string line_reader::peek(const std::function<bool()>& may_wait) {
  for (pollfd input{STDIN_FILENO, POLLIN, 0}; poll(&input, 1, 100) <= 0;)
    if (!may_wait())
      return {};
  std::string bytes(65'536, '\0');
  auto count = recv(STDIN_FILENO, bytes.data(), bytes.size(), MSG_PEEK | MSG_DONTWAIT);
  if (std::array<int, 2> copy{}; count < 0 && pipe2(copy.data(), O_CLOEXEC | O_NONBLOCK) == 0) {
    if (tee(STDIN_FILENO, copy[1], bytes.size(), SPLICE_F_NONBLOCK) > 0)
      count = read(copy[0], bytes.data(), bytes.size());
    close(copy[0]);
    close(copy[1]);
  }
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return bytes;
}

bool line_reader::fill(const std::function<bool()>& may_read) {
  used_ = 0;
  buffer_.resize(65'536);
  ssize_t count = -1;
  for (pollfd input{STDIN_FILENO, POLLIN, 0}; count < 0 && !has_ended_ && may_read();) {
    if (poll(&input, 1, 100) <= 0)
      continue;
    count = read(STDIN_FILENO, buffer_.data(), buffer_.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) {
      problem_ = {errno, std::generic_category()};
      break;
    }
  }
  buffer_.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  bytes_read_ += buffer_.size();
  has_ended_ = has_ended_ || count == 0;
  return count > 0;
}

std::optional<std::string> line_reader::next_line(const std::function<bool()>& may_read) {
  std::string line;
  while (used_ < buffer_.size() || fill(may_read)) {
    const auto end = std::min(buffer_.find('\n', used_), buffer_.size());
    const bool is_whole = end < buffer_.size();
    const auto part = std::string_view{buffer_}.substr(used_, end - used_);
    used_ = std::min(end + 1, buffer_.size());
    if (is_in_long_line_) {
      is_in_long_line_ = !is_whole;
      continue;
    }
    line += part.substr(0, max_bytes_ + 1 - line.size());
    is_in_long_line_ = !is_whole && line.size() > max_bytes_;
    if (is_whole || is_in_long_line_)
      return line;
  }
  return !has_ended_ || line.empty() ? std::nullopt : std::optional{std::move(line)};
}

std::optional<std::string> line_reader::next(const std::atomic<bool>& stopping) {
  const auto may_read = [&stopping] { return !stopping; };
  auto line = next_line(may_read);
  while (line && line->size() <= max_bytes_ && line->find_first_not_of(" \t\r") == std::string::npos)
    line = next_line(may_read);
  return stopping ? std::nullopt : line;
}

} // namespace weir::cli
