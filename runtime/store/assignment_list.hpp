// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/topology.hpp>
#include <weir/protocol/detail/wire.hpp>
#include <weir/runtime/store/store.hpp>

/// The stored form of the partitions that commands have assigned to a region.
namespace weir::detail {

inline state_key assignment_key() {
  return {std::string{assignment_stage}, 0};
}

inline state_value pack_assignment(const std::set<topic_partition>& sources) {
  state_value packed{1, {}};
  for (const auto& source : sources) {
    wire::put_sized(packed.bytes, source.topic);
    wire::put(packed.bytes, source.partition);
  }
  return packed;
}

/// `states` are those of the global partition.
inline std::set<topic_partition> unpack_assignment(const partition_states& states) {
  std::set<topic_partition> sources;
  const auto found = states.find(assignment_key());
  auto rest = found == states.end() ? std::string_view{} : found->second.bytes;
  std::optional<std::string_view> topic;
  for (std::int32_t partition = 0; wire::get_sized(rest, topic) && topic && wire::get(rest, partition);)
    sources.insert({std::string{*topic}, partition});
  return sources;
}

} // namespace weir::detail
