// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/consumer_base.hpp>

#include <mutex>
#include <thread>

namespace weir::cli {

/// Shows on standard error how far a bounded read has come, and erases that line when it is destroyed.
class progress {
public:
  /// Without a `count`, the read goes to the ends of the logs.
  progress(const consumer_base& source, std::optional<std::int64_t> count);
  progress(const progress&) = delete;
  progress& operator=(const progress&) = delete;
  ~progress();

  /// Takes the line off the terminal, for as long as the lock is held.
  std::unique_lock<std::mutex> hide();

private:
  std::mutex mutex_;
  bool is_shown_ = false;
  std::jthread thread_;
};

} // namespace weir::cli
