// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/status.hpp>

#include <mutex>

namespace weir::detail {

/// The figures of the producers that share some settings. Any thread may use it.
class producer_meter {
public:
  void change(const auto& action) {
    const std::scoped_lock lock{mutex_};
    action(figures_);
  }

  [[nodiscard]] producer_status read() const {
    const std::scoped_lock lock{mutex_};
    return figures_;
  }

private:
  mutable std::mutex mutex_;
  producer_status figures_;
};

} // namespace weir::detail
