// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/location_search.hpp>

namespace weir::detail {

/// The search of `checkpoint_policy`. Its starts count only for partitions that have no checkpoint, and it never skips
/// records that the region's state lacks.
class checkpoint_search final : public location_search {
public:
  using location_search::location_search;

private:
  [[nodiscard]] expected<location> find_start(const topic_partition& source, const location_query& query,
                                              const partition_past& past, location found,
                                              bool has_commit) const override;
  [[nodiscard]] expected<offset> reset_offset(const topic_partition& source, offset wanted,
                                              const location& found) const override;

  /// A region commits only what it has stored.
  void commit_starts(search_result& /*result*/) const override {}
};

} // namespace weir::detail
