// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/base/time.hpp>

namespace weir::detail {

/// Logs the failures of sets for which nobody waits. An outage fails many at once, so it writes one line a second, and
/// counts the others. One thread at a time may use it.
class failure_log {
public:
  explicit failure_log(logger log) : log_{std::move(log)} {}
  failure_log(const failure_log&) = delete;
  failure_log& operator=(const failure_log&) = delete;
  ~failure_log() { write_count(); }

  void note(const error& reason) {
    const auto now = std::chrono::steady_clock::now();
    if (now < quiet_until_) {
      ++unlogged_;
      return;
    }
    quiet_until_ = now + std::chrono::seconds{1};
    write_count();
    log_.write(severity::error, "a set of records has failed: " + reason.message);
  }

  void write_count() {
    if (unlogged_ > 0)
      log_.write(severity::error, std::to_string(std::exchange(unlogged_, 0)) + " more set(s) of records have failed");
  }

private:
  logger log_;
  instant quiet_until_;
  std::size_t unlogged_ = 0;
};

} // namespace weir::detail
