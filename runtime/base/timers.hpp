// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/time.hpp>

#include <functional>
#include <map>

namespace weir::detail {

/// Holds functions until they are due. It has no clock or thread: its owner calls `run`.
class timers {
public:
  void add(instant due, std::function<void()> action) { waiting_.emplace(due, std::move(action)); }

  /// Runs the functions that are due, which may add others. Returns the time at which the next is due.
  instant run(instant now) {
    while (!waiting_.empty() && waiting_.begin()->first <= now)
      waiting_.extract(waiting_.begin()).mapped()();
    return waiting_.empty() ? never : waiting_.begin()->first;
  }

private:
  std::multimap<instant, std::function<void()>> waiting_;
};

} // namespace weir::detail
