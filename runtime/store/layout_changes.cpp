// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/store/layout_changes.hpp>

#include <weir/protocol/detail/timed/task_group.hpp>
#include <weir/protocol/detail/topology.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/store/database.hpp>
#include <weir/runtime/store/stored_tasks.hpp>

#include <spdlog/fmt/fmt.h>

#include <ranges>

namespace weir::detail {

namespace {

template <class... Arguments>
[[noreturn]] void refuse_layout(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
  throw sql::failure{errc::invalid_option, printable(fmt::format(text, std::forward<Arguments>(arguments)...))};
}

std::string list_stages(const region_layout& layout) {
  std::string text;
  for (const auto& [name, id] : layout.stages)
    text += (text.empty() ? "" : ", ") + name;
  return '[' + text + ']';
}

auto find_stage(const region_layout& layout, std::string_view name) {
  return std::ranges::find(layout.stages, name, [](const auto& entry) { return without_kind(entry.first); });
}

auto require_stage(const region_layout& layout, const std::string& name) {
  const auto found = find_stage(layout, name);
  if (found == layout.stages.end())
    refuse_layout("the region '{}' has no stage '{}' with state; it has {}", layout.name, name, list_stages(layout));
  return found;
}

[[noreturn]] void refuse_missing_stage(const std::string& stored_name, const region_layout& wanted) {
  const auto name = without_kind(stored_name);
  if (name == assignment_stage)
    refuse_layout("the region '{}' has stored the partitions that commands assigned, but now has no control input; to "
                  "forget them, run weir checkpoints remove-stage --stage '{}'",
                  wanted.name, name);
  if (name == tasks_stage)
    refuse_layout("the store has the clocks of a region with time under the name '{}', but this region has no time; go "
                  "back to stream_of, or {}",
                  wanted.name, new_name_advice);
  const auto if_renamed =
      find_stage(wanted, name) == wanted.stages.end()
          ? fmt::format("if only the name has changed, run weir checkpoints rename-stage --stage {} --to NAME; ", name)
          : "";
  if (tasks_stage_of(wanted))
    refuse_layout("the store has state of the stage {0}, but the region '{1}' now has only {2}; if that is a mistake, "
                  "go back to that name and kind; {5}to work out the state anew, {4}; weir checkpoints remove-stage "
                  "--stage {3} deletes it with its open windows, timers or table rows, and no record is read again to "
                  "replace them",
                  stored_name, wanted.name, list_stages(wanted), name, new_name_advice, if_renamed);
  refuse_layout("the store has state of the stage {0}, but the region '{1}' now has only {2}; if that is a mistake, go "
                "back to that name and kind; to keep the state under a new name, run weir checkpoints rename-stage "
                "--stage {3} --to NAME; to delete it, run weir checkpoints remove-stage --stage {3}",
                stored_name, wanted.name, list_stages(wanted), name);
}

[[noreturn]] void refuse_changed_stages(const region_layout& stored, const region_layout& running) {
  refuse_layout("the stages of the region '{}' have changed in its store since this member started with {}; the store "
                "now has {}, so start the program that has those",
                running.name, list_stages(running), list_stages(stored));
}

} // namespace

region_layout with_stages_of(region_layout stored, const region_layout& wanted) {
  auto used = stored.removed;
  for (const auto& [name, id] : stored.stages) {
    used.insert(id);
    if (!wanted.stages.contains(name))
      refuse_missing_stage(name, wanted);
  }
  auto last = used.empty() ? 0U : static_cast<unsigned>(*used.rbegin());
  for (const auto& [name, id] : wanted.stages) {
    const auto found = stored.stages.find(name);
    if (id != stage_id{} && (found == stored.stages.end() ? used.contains(id) : found->second != id))
      refuse_changed_stages(stored, wanted);
    if (found != stored.stages.end())
      continue;
    if (id == stage_id{} && ++last > UINT16_MAX)
      refuse_layout("the region '{}' has had 65,535 stages with state; give it another name", wanted.name);
    stored.stages[name] = id == stage_id{} ? static_cast<stage_id>(last) : id;
  }
  return stored;
}

void require_same_stages(const region_layout& stored, const region_layout& running) {
  if (stored.stages != running.stages)
    refuse_changed_stages(stored, running);
}

void rename_stage(region_layout& layout, const std::string& from, const std::string& to) {
  const auto found = require_stage(layout, from);
  if (from == assignment_stage || from == tasks_stage || find_stage(layout, to) != layout.stages.end())
    refuse_layout("the stage '{}' cannot be renamed to '{}'; the region has {}", from, to, list_stages(layout));
  auto renamed = layout.stages.extract(found);
  renamed.key().replace(0, from.size(), to);
  layout.stages.insert(std::move(renamed));
}

void remove_stage(region_layout& layout, const std::string& name) {
  const auto found = require_stage(layout, name);
  if (name == tasks_stage)
    refuse_layout("'{}' has the clocks of the region's tasks, without which closed windows would open again; to start "
                  "anew, {}",
                  name, new_name_advice);
  layout.removed.insert(layout.stages.extract(found).mapped());
}

} // namespace weir::detail
