// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/connection/io_threads.hpp>

#include <boost/asio/steady_timer.hpp>

namespace weir::detail::direct {

/// Calls a function when a deadline passes. Deadlines move with each request, so putting one off makes no system call.
/// The function may destroy the timer.
class deadline_timer {
public:
  deadline_timer(boost::asio::io_context& context, std::function<void()> on_due)
      : timer_{context}, on_due_{std::make_shared<std::function<void()>>(std::move(on_due))} {}

  /// Replaces the deadline. `never` cancels it.
  void set(instant due) {
    due_ = due;
    if (due_ >= wakes_at_)
      return;
    wakes_at_ = due_;
    timer_.expires_at(std::max(due_, instant{}));
    timer_.async_wait([this, weak = std::weak_ptr{on_due_}](const boost::system::error_code& cancelled) {
      if (const auto on_due = weak.lock(); on_due && !cancelled)
        wake(*on_due);
    });
  }

  void set_no_later_than(instant due) { set(std::min(due, due_)); }

private:
  void wake(const std::function<void()>& on_due) {
    wakes_at_ = never;
    if (std::chrono::steady_clock::now() < due_) {
      set(due_);
      return;
    }
    due_ = never;
    on_due();
  }

  boost::asio::steady_timer timer_;
  std::shared_ptr<std::function<void()>> on_due_;
  instant due_ = never;
  instant wakes_at_ = never;
};

} // namespace weir::detail::direct
