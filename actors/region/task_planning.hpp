// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/region_graph.hpp>
#include <weir/config/detail/region_settings.hpp>

/// Turns the stages of a region with time into groups of tasks.
namespace weir::detail {

/// The topics of `stream_of` and `table_of`.
std::vector<std::string> source_topics(const region_graph& graph);

/// Finds the groups, names the rekey topics, and checks that no record could be lost. The first stage of each group
/// gets the workers that run the whole group. The result has no group if the region has no time, and no numbers of
/// partitions.
expected<task_layout> plan_tasks(region_graph& graph, const settings& consumer);

/// Fills `timed_plans`, once the partitions are counted and the stages have their ids.
void add_timed_plans(region_graph& graph, const settings& consumer, stage_id tasks);

} // namespace weir::detail
