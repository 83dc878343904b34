// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/network/address.hpp>

#include <chrono>
#include <mutex>
#include <set>
#include <thread>

namespace weir::detail {

enum class socket_end : std::uint8_t { local, peer };

/// Shuts down this process's TCP connections at given addresses when nothing has arrived on them for `limit`, so that
/// their owner's next read or write fails. It looks once a second, on a thread of its own.
class socket_watch {
public:
  explicit socket_watch(std::chrono::milliseconds limit);

  /// The host is a number, as `look_up_host` gives it. At the local end it may be `0.0.0.0` or `::`, for any.
  void add(socket_end end, const host_port& address);

private:
  void look() const;
  [[nodiscard]] bool is_watched(int socket, socket_end end) const;

  std::chrono::milliseconds limit_;
  std::mutex mutex_;
  std::set<std::tuple<socket_end, std::string, std::string>> addresses_; ///< With host and port.
  std::jthread thread_;
};

} // namespace weir::detail
