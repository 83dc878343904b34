// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/database.hpp>
#include <weir/runtime/store/records.hpp>

namespace weir::detail::sql {

/// Returns the region's layout as it is stored.
region_layout open_region(database& db, const region_layout& wanted, if_missing missing);

std::vector<region_layout> stored_regions(database& db);

/// Reads the rows of a region's partitions without locking them.
std::map<topic_partition, partition_record> stored_partitions(database& db, const std::string& region);

/// Names a partition's row, for its checksum and for errors.
std::string partition_place(const std::string& region, const topic_partition& source);

} // namespace weir::detail::sql
