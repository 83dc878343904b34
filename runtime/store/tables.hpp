// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/database.hpp>
#include <weir/runtime/store/records.hpp>

namespace weir::detail::sql {

/// Creates the tables, or checks them and adds those that version 1 lacks. Returns whether some region of the store may
/// still be in version 1.
bool open_tables(database& db, if_missing missing);

/// Raises the store's version and drops `weir_states`, once all its regions are migrated. Until then, the release that
/// wrote version 1 goes on with the other regions.
void drop_version1_if_unused(database& db);

std::vector<region_layout> stored_regions(database& db);
std::optional<region_layout> stored_layout(database& db, const std::string& region);
void store_layout(database& db, const region_layout& layout);

/// Reads the rows of a region's partitions without locking them.
std::map<topic_partition, partition_record> stored_partitions(database& db, const std::string& region);

/// Also lists a partition that has checkpoints but has lost its own row, so that reading it reports the damage.
std::set<topic_partition> stored_sources(database& db, const std::string& region);

/// Lists the partitions whose own row or checkpoints are in version 1.
std::set<topic_partition> version1_sources(database& db, const std::string& region);

/// Parses `topic[partition]`, which is unambiguous because a topic's name has no bracket.
topic_partition parse_source(const std::string& text);

/// These name a row, for its checksum and for errors.
std::string region_place(const std::string& region);
std::string partition_place(const std::string& region, const topic_partition& source);

} // namespace weir::detail::sql
