// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/timed/task_group.hpp>

#include <weir/protocol/detail/topology.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace weir::detail {

namespace {

constexpr std::string_view rekey_suffix = "-weir-rekey";

} // namespace

const group_input* task_group::find(std::string_view topic) const {
  const auto found = std::ranges::find(inputs, topic, &group_input::topic);
  return found == inputs.end() ? nullptr : &*found;
}

partition_list task_group::partitions_of(std::int32_t task) const {
  partition_list sources;
  for (const auto& next : inputs)
    sources.push_back({next.topic, task});
  return sources;
}

const task_group* task_layout::group_of(std::string_view topic) const {
  const auto found =
      std::ranges::find_if(groups, [topic](const task_group& next) { return next.find(topic) != nullptr; });
  return found == groups.end() ? nullptr : &*found;
}

const group_input* task_layout::input_of(std::string_view topic) const {
  const auto* group = group_of(topic);
  return group ? group->find(topic) : nullptr;
}

bool task_layout::has_rekey() const {
  return std::ranges::any_of(
      groups, [](const task_group& next) { return std::ranges::any_of(next.inputs, &group_input::is_rekey); });
}

partition_list task_layout::with_followers(const partition_list& sources) const {
  partition_list all;
  for (const auto& source : sources)
    if (const auto* group = group_of(source.topic); group && group->lead() == source.topic)
      std::ranges::move(group->partitions_of(source.partition), std::back_inserter(all));
  std::ranges::sort(all);
  return all;
}

error grown_input_error(const std::string& topic, std::int32_t before, std::int32_t after) {
  return {errc::checkpoint_mismatch,
          fmt::format("the topic {} has grown from {} to {} partitions, so keys move away from the tasks that have "
                      "their state and their clocks; {}",
                      topic, before, after, new_name_advice)};
}

error deleted_rekey_error(const std::string& topic) {
  return {errc::checkpoint_mismatch,
          fmt::format("the rekey topic {} has been deleted, with the records that were on their way; {}", topic,
                      new_name_advice)};
}

/// The name begins with the group's, so that one ACL covers all such topics. The hash tells apart the names that
/// cutting or joining would make equal.
std::string rekey_topic_name(std::string_view group, std::string_view region, std::string_view stage) {
  constexpr std::size_t max_part = 75;
  auto name = std::string{group.substr(0, max_part)};
  std::ranges::replace_if(
      name, [](char next) { return std::isalnum(static_cast<unsigned char>(next)) == 0 && next != '.' && next != '_'; },
      '-');
  if (region != group)
    (name += '-') += region.substr(0, max_part);
  return fmt::format("{}-{}-{:08x}{}", name, stage.substr(0, max_part),
                     stable_hash(fmt::format("{}/{}/{}", group, region, stage)), rekey_suffix);
}

bool is_rekey_topic(std::string_view topic) {
  return topic.ends_with(rekey_suffix);
}

} // namespace weir::detail
