// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/network/connection.hpp>

#include <functional>
#include <future>
#include <list>

namespace weir::detail {

/// How long a connection that ends may take to pass on its last bytes.
inline constexpr std::chrono::seconds closing_limit{3};

/// Serves each connection on a thread of its own. Only one thread at a time may use it.
class connection_threads {
public:
  connection_threads() = default;
  connection_threads(const connection_threads&) = delete;
  connection_threads& operator=(const connection_threads&) = delete;

  /// Gives the connections that are in use `closing_limit` to end, and cuts them then.
  ~connection_threads();

  /// Runs `serve` on a new thread. It must return once the connection is cut. If no thread can be made, the connection
  /// is cut at once.
  void start(const std::shared_ptr<connection>& peer, std::function<void()> serve);

  [[nodiscard]] std::size_t count();

  /// Returns whether fewer than `limit` connections have yet to send data. To that end it may cut one that has had its
  /// time, so that silent peers cannot keep others out.
  bool make_room(std::size_t limit);

private:
  struct entry {
    std::weak_ptr<connection> peer;
    instant began;
    std::future<void> thread;
  };

  std::list<entry> entries_; ///< The oldest is first.
};

} // namespace weir::detail
