// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/time.hpp>

#include <utility> // Boost 1.74's Asio uses std::exchange without including it.

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace weir::detail::direct {

/// The thread that serves a transport's sockets, and those that do its blocking work.
class io_threads {
public:
  /// Runs on the I/O thread.
  using continuation = std::function<void()>;
  /// Runs on another thread, and so must own all that it uses.
  using blocking_work = std::function<continuation()>;

  /// Throws `std::exception` if the system has no thread or descriptor left.
  explicit io_threads(bool has_logins);
  io_threads(const io_threads&) = delete;
  io_threads& operator=(const io_threads&) = delete;
  ~io_threads() { stop(); }

  [[nodiscard]] boost::asio::io_context& context() { return context_; }

  /// Runs a step of a login, one at a time, as a token provider is promised.
  void run_login_step(blocking_work work);

  /// Runs a name lookup on a thread of its own, so that a slow name delays no other. False if there is no thread left.
  bool run_lookup(blocking_work work);

  /// Waits for the handler under way, and for the step of a login, whose token provider may use what its owner is about
  /// to free. A lookup ends by itself, and its result is dropped.
  void stop();

private:
  /// The way from a lookup back to the I/O thread, while there is one.
  struct lookup_outlet {
    std::mutex mutex;
    boost::asio::io_context* context = nullptr;
  };

  boost::asio::io_context context_{1};
  std::shared_ptr<lookup_outlet> outlet_ = std::make_shared<lookup_outlet>();
  std::optional<boost::asio::thread_pool> logins_;
  std::thread thread_;
};

} // namespace weir::detail::direct
