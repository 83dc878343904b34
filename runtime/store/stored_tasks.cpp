// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/store/stored_tasks.hpp>

#include <weir/protocol/detail/topology.hpp>

namespace weir::detail {

namespace {

/// See `stage_shape::stored_name`.
std::string_view stored_kind(const region_layout& layout, std::string_view stage) {
  const auto prefix = std::string{stage} + '/';
  const auto found = layout.stages.lower_bound(prefix);
  if (found == layout.stages.end() || !found->first.starts_with(prefix))
    return {};
  return std::string_view{found->first}.substr(prefix.size());
}

} // namespace

std::optional<stage_id> tasks_stage_of(const region_layout& layout) {
  const auto found = layout.stages.find(std::string{tasks_stage});
  return found == layout.stages.end() ? std::nullopt : std::optional{found->second};
}

bool is_table_stage(const region_layout& layout, std::string_view stage) {
  return stored_kind(layout, stage) == "table";
}

bool is_stream_join_stage(const region_layout& layout, std::string_view stage) {
  const auto kind = stored_kind(layout, stage);
  return kind.starts_with("inner join") || kind.starts_with("left join");
}

} // namespace weir::detail
