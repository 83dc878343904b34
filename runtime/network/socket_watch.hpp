// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

namespace weir::detail {

/// Shuts down each TCP socket on which nothing has arrived for `limit`, so that its owner's next read or write fails.
class socket_watch {
public:
  /// `on_round` runs on the watch's own thread, a few times a second.
  socket_watch(std::chrono::milliseconds limit, std::function<void()> on_round);

  /// Watches `socket` until its owner closes it. It may be added again.
  void add(int socket);

private:
  void check();

  std::chrono::milliseconds limit_;
  std::mutex mutex_;
  std::map<int, ino_t> inodes_; ///< They tell a socket from a later file with the same descriptor.
  std::jthread thread_;
};

} // namespace weir::detail
