// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/store.hpp>

/// What queries and operators need to know of the stages of a region with time.
namespace weir::detail {

/// The stage under which the region's tasks store their clocks. Gives nothing for a region without time.
std::optional<stage_id> tasks_stage_of(const region_layout& layout);

/// Whether a stage is a table. Its elements are then replaced values, which only its joins look at.
bool is_table_stage(const region_layout& layout, std::string_view stage);
/// Whether a stage joins two streams. Its elements are then the records that it keeps.
bool is_stream_join_stage(const region_layout& layout, std::string_view stage);

} // namespace weir::detail
