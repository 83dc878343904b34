// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/producer/folder_watch.hpp>

#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace weir::detail {

namespace {

constexpr std::uint32_t finishing_events = IN_CLOSE_WRITE | IN_MOVED_TO;
constexpr std::uint32_t removing_events = IN_DELETE | IN_MOVED_FROM;
constexpr std::uint32_t watched_events =
    IN_CREATE | IN_MODIFY | IN_ATTRIB | IN_EXCL_UNLINK | finishing_events | removing_events;

file_event to_file_event(std::uint32_t mask) {
  if ((mask & finishing_events) != 0)
    return file_event::finished;
  if ((mask & removing_events) != 0)
    return file_event::removed;
  if ((mask & IN_MODIFY) != 0)
    return file_event::written;
  return (mask & IN_CREATE) != 0 ? file_event::created : file_event::other;
}

} // namespace

folder_watch::folder_watch(const std::filesystem::path& directory)
    : descriptor_{inotify_init1(IN_NONBLOCK | IN_CLOEXEC)},
      is_active_{descriptor_ >= 0 && inotify_add_watch(descriptor_, directory.c_str(), watched_events) >= 0} {}

folder_watch::~folder_watch() {
  if (descriptor_ >= 0)
    close(descriptor_);
}

bool folder_watch::read_events(const std::function<void(std::string_view, file_event)>& take) const {
  bool is_complete = true;
  std::array<char, 16'384> buffer{};
  for (ssize_t size = 0; is_active_ && (size = read(descriptor_, buffer.data(), buffer.size())) > 0;) {
    for (std::string_view rest{buffer.data(), static_cast<std::size_t>(size)}; !rest.empty();) {
      inotify_event event{};
      std::memcpy(&event, rest.data(), sizeof event);
      const auto padded = rest.substr(sizeof event, event.len);
      rest.remove_prefix(sizeof event + event.len);
      if ((event.mask & (IN_Q_OVERFLOW | IN_IGNORED)) != 0)
        is_complete = false;
      else if (!padded.empty())
        take(padded.substr(0, padded.find('\0')), to_file_event(event.mask));
    }
  }
  return is_complete;
}

void folder_watch::wait(milliseconds timeout) const {
  pollfd events{descriptor_, POLLIN, 0};
  poll(&events, 1, static_cast<int>(timeout.count()));
}

} // namespace weir::detail
