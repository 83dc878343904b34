// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/commands.hpp>

#include <mutex>

namespace weir::detail {

/// What a consumer's clients have learnt of their cluster, so that a new client finds it after the brokers that were
/// given have died. Any thread may use it.
class cluster_memo {
public:
  /// Ignores the brokers of a cluster other than the first that it was told of.
  void note(const broker_list& live) {
    const std::scoped_lock lock{mutex_};
    if (!live.brokers.empty() && (last_.brokers.empty() || last_.cluster_id == live.cluster_id))
      last_ = live;
  }

  [[nodiscard]] broker_list last() const {
    const std::scoped_lock lock{mutex_};
    return last_;
  }

private:
  mutable std::mutex mutex_;
  broker_list last_;
};

} // namespace weir::detail
