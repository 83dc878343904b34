// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/entry_reader.hpp>
#include <weir/runtime/store/store.hpp>

/// What queries and operators need to know of the state of a region with time.
namespace weir::detail {

/// The stage under which the region's tasks store their clocks. Gives nothing for a region without time.
std::optional<stage_id> tasks_stage_of(const region_layout& layout);

/// Whether a stage is a table. Its elements are then replaced values, which only its joins look at.
bool is_table_stage(const region_layout& layout, std::string_view stage);
/// Whether a stage joins two streams. Its elements are then the records that it keeps.
bool is_stream_join_stage(const region_layout& layout, std::string_view stage);

/// The topics that a text of `task_group::describe` names, in its order, so that the lead is the last.
std::vector<std::string> described_topics(std::string_view description);

/// The fields with which a `task_record` begins.
struct task_summary {
  std::optional<timestamp> watermark{};
  std::vector<std::string> topics{}; ///< Empty if the task has stored nothing yet.
};

expected<task_summary> read_task_summary(stage_id tasks, const entry_reader& entries);

} // namespace weir::detail
