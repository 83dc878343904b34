// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/status.hpp>

#include <algorithm>
#include <cstddef>

namespace weir::detail {

/// A poller sends this to its supervisor whenever it finishes or stops being finished, and when it ends.
struct poller_report {
  std::size_t index = 0;
  bool is_finished = false;
  bool is_last = false;
  consumer_status status;
  bool is_lasting = false; ///< A new poller would fail in the same way.
};

/// Whether Kafka has the commit of all that is done.
inline bool are_committed(const std::vector<partition_status>& partitions) {
  return std::ranges::all_of(partitions, [](const partition_status& next) { return next.done == next.committed; });
}

} // namespace weir::detail
