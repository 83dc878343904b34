// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>

namespace weir::cli {

/// Watches for SIGINT, SIGTERM and the closing of a pipe behind standard output. Make it before any other thread, so
/// that all of them block those signals. A second signal ends the process at once.
class stop_watch {
public:
  explicit stop_watch(bool watches_output = true);
  stop_watch(const stop_watch&) = delete;
  stop_watch& operator=(const stop_watch&) = delete;
  ~stop_watch();

  /// Sets what stops the work. While nothing is set there is nothing to commit, and a signal ends the process.
  void on_stop(std::function<void()> action);

private:
  void watch(int output_file);

  int signals_;
  int done_;
  std::mutex mutex_;
  std::function<void()> action_;
  std::thread thread_;
};

} // namespace weir::cli
