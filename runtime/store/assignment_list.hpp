// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/entry_format.hpp>
#include <weir/protocol/detail/state/entry_list.hpp>
#include <weir/protocol/position.hpp>

#include <set>

/// The stored form of the partitions that commands have assigned to a region. It is the state without a key of
/// `assignment_stage`, in the global partition.
namespace weir::detail {

inline shared_entries pack_assignment(stage_id stage, const std::set<topic_partition>& sources) {
  auto value = tagged_value({1}, "");
  for (const auto& source : sources) {
    wire::put_sized(value, source.topic);
    wire::put(value, source.partition);
  }
  auto entries = std::make_shared<entry_list>();
  entries->add({state_key(stage, std::nullopt), value});
  return entries;
}

inline std::set<topic_partition> unpack_assignment(std::string_view value) {
  std::set<topic_partition> sources;
  take_tag(value);
  std::optional<std::string_view> topic;
  for (std::int32_t partition = 0; wire::get_sized(value, topic) && topic && wire::get(value, partition);)
    sources.insert({std::string{*topic}, partition});
  return sources;
}

} // namespace weir::detail
