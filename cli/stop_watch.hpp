// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace weir::cli {

/// Watches for SIGINT, SIGTERM, SIGHUP and the closing of a pipe behind standard output. Make it before any other
/// thread, so that all of them block those signals. A second signal ends the process at once.
///
/// It uses a signalfd and not Asio's `signal_set`, whose handlers would interrupt the system calls of other threads,
/// and which cannot tell `has_signal` about a signal before the event loop has seen it.
class stop_watch {
public:
  explicit stop_watch(bool watches_output = true, int early_status = 0);
  stop_watch(const stop_watch&) = delete;
  stop_watch& operator=(const stop_watch&) = delete;
  ~stop_watch();

  /// Sets what stops the work. While nothing is set there is nothing to commit, and a signal ends the process with
  /// `early_status`.
  void on_stop(std::function<void()> action);

  /// Whether a signal has come, even if its action has not run yet.
  [[nodiscard]] bool has_signal();

private:
  void take_signal();
  void watch(int output_file);

  int early_status_;
  int signals_;
  int done_;
  std::mutex mutex_;
  std::function<void()> action_;
  std::optional<std::chrono::steady_clock::time_point> first_signal_;
  std::thread thread_;
};

} // namespace weir::cli
