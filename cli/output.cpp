// SPDX-License-Identifier: Apache-2.0
#include "output.hpp"

#include "descriptors.hpp"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <system_error>
#include <thread>

namespace weir::cli {

namespace {

/// Returns the whole lines that fit into `PIPE_BUF` bytes, or the start of a longer line. A pipe that is ready takes
/// that much without blocking.
std::string_view next_chunk(std::string_view text) {
  const auto chunk = text.substr(0, PIPE_BUF);
  const auto end = chunk.rfind('\n');
  return end == std::string_view::npos ? chunk : chunk.substr(0, end + 1);
}

bool has_reader_gone() {
  return is_ready(STDOUT_FILENO, 0);
}

bool has_socket_error() {
  int code = 0;
  socklen_t size = sizeof code;
  return getsockopt(STDOUT_FILENO, SOL_SOCKET, SO_ERROR, &code, &size) != 0 || code != 0;
}

} // namespace

standard_output::standard_output() {
  struct stat about{};
  if (fstat(STDOUT_FILENO, &about) != 0 || S_ISREG(about.st_mode))
    return;
  if (S_ISFIFO(about.st_mode))
    kind_ = file_kind::pipe;
  else
    kind_ = S_ISSOCK(about.st_mode) ? file_kind::socket : file_kind::other;
}

bool standard_output::is_reader_late() {
  constexpr std::chrono::seconds reader_timeout{3};
  const auto now = std::chrono::steady_clock::now();
  if (is_stopped_ && !deadline_)
    deadline_ = now + reader_timeout;
  return deadline_ && now >= *deadline_;
}

write_result standard_output::write_lines(std::string_view text) {
  const bool may_block = kind_ != file_kind::regular;
  write_result result;
  while (result.written < text.size()) {
    const auto rest = text.substr(result.written);
    if (may_block && is_between_lines_ && is_stopped_)
      break;
    if (may_block && !is_ready(STDOUT_FILENO, POLLOUT, stop_check_interval)) {
      if (is_reader_late())
        break;
      continue;
    }
    const auto chunk = may_block ? next_chunk(rest) : rest;
    if (const auto count = write(STDOUT_FILENO, chunk.data(), chunk.size()); count >= 0) {
      result.written += static_cast<std::size_t>(count);
      is_between_lines_ = count == 0 ? is_between_lines_ : text[result.written - 1] == '\n';
    } else if (errno != EINTR && errno != EAGAIN) {
      is_broken_ = true;
      if (errno != EPIPE)
        result.outcome =
            fail(errc::actor_failed, "cannot write to standard output: " + std::generic_category().message(errno));
      break;
    }
  }
  return result;
}

std::size_t standard_output::unread_bytes() const {
  int count = 0;
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-vararg)
  return ioctl(STDOUT_FILENO, kind_ == file_kind::pipe ? FIONREAD : SIOCOUTQ, &count) == 0
             ? static_cast<std::size_t>(count)
             : 0;
}

std::size_t standard_output::await_reader(std::size_t written) {
  using std::chrono::steady_clock;
  if (written == 0 || (kind_ != file_kind::pipe && kind_ != file_kind::socket))
    return written;
  // Linux has no event for an empty pipe. The pauses grow with the wait, so a quick reader is hardly slowed down.
  for (const auto begun = steady_clock::now(); unread_bytes() > 0 && !has_reader_gone() && !is_reader_late();)
    std::this_thread::sleep_for(std::clamp<steady_clock::duration>(
        (steady_clock::now() - begun) / 8, std::chrono::microseconds{20}, std::chrono::milliseconds{50}));
  const auto unread = unread_bytes();
  if (kind_ == file_kind::pipe)
    return written - std::min(unread, written);
  // A socket counts its buffers rather than bytes, and drops them, with an error, when the reader closes it.
  return unread > 0 || is_broken_ || has_socket_error() ? 0 : written;
}

expected<void> print(std::string_view text) {
  return standard_output{}.write_lines(text).outcome;
}

} // namespace weir::cli
