// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/time.hpp>

#include <atomic>

namespace weir::detail {

/// How long a node may go on with its source's work. It runs out before the source gives that work to others, also for
/// a process that was frozen and has not read its messages yet. Any thread may use it.
class lease {
public:
  explicit lease(milliseconds silence) : term_{silence * 3 / 4}, until_{std::chrono::steady_clock::now() + term_} {}

  /// Extends the lease, because the source has been heard. A lease that has run out is not extended.
  void renew() {
    if (holds())
      until_ = std::chrono::steady_clock::now() + term_;
  }

  [[nodiscard]] bool holds() const {
    if (!has_run_out_ && std::chrono::steady_clock::now() >= until_.load())
      has_run_out_ = true;
    return !has_run_out_;
  }

  [[nodiscard]] milliseconds term() const { return term_; }

private:
  milliseconds term_;
  std::atomic<instant> until_;
  mutable std::atomic<bool> has_run_out_ = false;
};

} // namespace weir::detail
