// SPDX-License-Identifier: Apache-2.0
#include "line_reader.hpp"

#include "descriptors.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

namespace weir::cli {

namespace {

constexpr int pipe_bytes = 1 << 20; // What Linux allows by default.

constexpr std::size_t read_bytes = 65'536;

} // namespace

input_peeker::~input_peeker() {
  for (const auto end : copy_)
    if (end >= 0)
      close(end);
}

ssize_t input_peeker::peek(std::span<char> into) {
  if (copy_[0] < 0) {
    const auto count = recv(STDIN_FILENO, into.data(), into.size(), MSG_PEEK | MSG_DONTWAIT);
    if (count >= 0 || errno != ENOTSOCK || pipe2(copy_.data(), O_CLOEXEC | O_NONBLOCK) != 0)
      return count;
    // Each pipeful of lines takes a round trip to Kafka, so larger pipes are faster.
    for (const auto end : {STDIN_FILENO, copy_[1]})
      fcntl(end, F_SETPIPE_SZ, pipe_bytes); // NOLINT(cppcoreguidelines-pro-type-vararg)
  }
  // One read takes all that `tee` has copied, so the second pipe is empty again for the next call.
  const auto count = tee(STDIN_FILENO, copy_[1], into.size(), SPLICE_F_NONBLOCK);
  return count > 0 ? read(copy_[0], into.data(), into.size()) : count;
}

std::string line_reader::peek(const std::function<bool()>& may_wait) {
  while (!is_ready(STDIN_FILENO, POLLIN, stop_check_interval))
    if (!may_wait())
      return {};
  std::string bytes(read_bytes, '\0');
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(peeker_.peek(bytes), 0)));
  return bytes;
}

void line_reader::take_bytes(std::size_t count) {
  for (is_buffer_in_pipe_ = false; count > 0;) {
    const auto taken = read(STDIN_FILENO, storage_.data(), count);
    if (taken <= 0)
      return;
    count -= static_cast<std::size_t>(taken);
  }
}

void line_reader::take_lines(std::int64_t count) {
  if (!is_buffer_in_pipe_)
    return;
  std::size_t end = 0;
  for (auto line = lines_taken_; line < count && buffer_.find('\n', end) != std::string::npos; ++line)
    end = buffer_.find('\n', end) + 1;
  take_bytes(end);
}

bool line_reader::fill(const std::function<bool()>& may_read) {
  if (is_buffer_in_pipe_) {
    if (!are_safe_())
      return false;
    lines_taken_ += std::ranges::count(buffer_, '\n');
    take_bytes(buffer_.size());
  }
  used_ = 0;
  buffer_ = {};
  storage_.resize(are_safe_ ? std::size_t{pipe_bytes} : read_bytes); // Only the first call changes the size.
  ssize_t count = -1;
  while (count < 0 && !has_ended_ && may_read()) {
    if (!is_ready(STDIN_FILENO, POLLIN, stop_check_interval))
      continue;
    count = are_safe_ ? peeker_.peek(storage_) : read(STDIN_FILENO, storage_.data(), storage_.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) {
      problem_ = {errno, std::generic_category()};
      break;
    }
  }
  buffer_ = {storage_.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
  bytes_read_ += buffer_.size();
  has_ended_ = has_ended_ || count == 0;
  is_buffer_in_pipe_ = are_safe_ && count > 0;
  return count > 0;
}

std::optional<std::string> line_reader::next_line(const std::function<bool()>& may_read) {
  std::string line;
  while (used_ < buffer_.size() || fill(may_read)) {
    const auto end = std::min(buffer_.find('\n', used_), buffer_.size());
    const bool is_whole = end < buffer_.size();
    const auto part = buffer_.substr(used_, end - used_);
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
