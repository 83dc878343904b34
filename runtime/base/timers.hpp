// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/time.hpp>

#include <functional>
#include <map>

namespace weir::detail {

/// Functions that wait for their time.
class timers {
public:
  void add(instant due, std::function<void()> action) { waiting_.emplace(due, std::move(action)); }

  /// Runs those that are due, which may add others. Returns when the next one is.
  instant run(instant now) {
    while (!waiting_.empty() && waiting_.begin()->first <= now)
      waiting_.extract(waiting_.begin()).mapped()();
    return waiting_.empty() ? never : waiting_.begin()->first;
  }

private:
  std::multimap<instant, std::function<void()>> waiting_;
};

} // namespace weir::detail
