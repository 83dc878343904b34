// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/partition_table.hpp>
#include <weir/runtime/region/region_attempt.hpp>

namespace weir::detail {

/// Stores the changes of the partitions' logs as refusals, and then fails in a way that ends the region. Kafka may soon
/// show nothing of such a change, so the region must not end before the store has it.
class refusal_attempt final : public region_attempt {
public:
  refusal_attempt(setup given, const partition_table& partitions)
      : region_attempt{std::move(given)}, partitions_{&partitions} {}

  /// If more logs change meanwhile, the attempt finishes without a failure, so that the next one stores them all.
  void begin();

private:
  const partition_table* partitions_;
};

} // namespace weir::detail
