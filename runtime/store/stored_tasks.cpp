// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/store/stored_tasks.hpp>

#include <weir/protocol/detail/timed/event_time.hpp>
#include <weir/protocol/detail/topology.hpp>
#include <weir/protocol/state_bytes.hpp>

#include <sstream>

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

/// No topic has a blank or a comma in its name.
std::vector<std::string> described_topics(std::string_view description) {
  std::vector<std::string> topics;
  std::istringstream parts{std::string{description}};
  for (std::string part; std::getline(parts, part, ',');) {
    std::string article;
    std::string kind;
    if (std::string topic; std::istringstream{part} >> article >> kind >> topic && article == "the")
      topics.push_back(std::move(topic));
  }
  return topics;
}

expected<task_summary> read_task_summary(stage_id tasks, const entry_reader& entries) try {
  std::string value;
  return entries.get(task_key(tasks), value).map([&value](bool exists) {
    if (!exists)
      return task_summary{};
    std::string_view bytes = value;
    take_tag(bytes); // The restore of its task has checked the version.
    event_time watermark = no_time;
    std::uint64_t steps = 0;
    std::string description;
    state_inspector<true> in{bytes};
    std::ignore = in(watermark, steps, description);
    return task_summary{is_set(watermark) ? std::optional{to_timestamp(watermark)} : std::nullopt,
                        described_topics(description)};
  });
} catch (const bad_bytes&) {
  return fail(errc::unreadable_data, "the stored clock of a task is damaged");
}

} // namespace weir::detail
