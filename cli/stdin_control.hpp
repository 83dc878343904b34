// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/consumer_base.hpp>

#include <thread>

namespace weir::cli {

/// Sends the lines of standard input to a consumer, one after the other, and writes each reply to standard error.
class stdin_control {
public:
  explicit stdin_control(const consumer_base& consumer);
  stdin_control(const stdin_control&) = delete;
  stdin_control& operator=(const stdin_control&) = delete;

  /// Stops reading, and waits for the reply to a command that is under way.
  ~stdin_control();

private:
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

} // namespace weir::cli
