// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/partition_table.hpp>

namespace weir::detail {

/// Says for each task where it finds its state of the partitions. A local task reads the partitions' backends. A remote
/// one is sent its entries, which this call reads.
expected<std::map<task_id, restoration>> make_restorations(const region_rules& rules, const topology& shape,
                                                           partition_table& partitions, const partition_list& sources,
                                                           bool begins_epoch);

} // namespace weir::detail
