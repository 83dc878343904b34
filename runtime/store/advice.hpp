// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/state_schema.hpp>
#include <weir/protocol/detail/timed/task_group.hpp>
#include <weir/runtime/store/store.hpp>

#include <string>
#include <string_view>

/// The advice in a region's refusals: how an operator can go on, and what that costs.
namespace weir::detail {

/// Gives the reason, and the rewind that lifts the refusal if there is one.
inline std::string explain_refusal(const topic_partition& source, const log_change& change) {
  if (is_rekey_topic(source.topic))
    return change.reason + "; records that were on their way between tasks may be lost, so " +
           std::string{new_name_advice};
  if (!change.intact_to)
    return change.reason + "; the region's offsets are void. To read the new topic from its start, with the state as " +
           "it is, run weir checkpoints rewind --topic " + source.topic +
           " --offset 0; state stays with its partition, so the topic needs as many as before";
  const auto at = std::to_string(change.intact_to->value);
  return change.reason + "; to go on with the state as it is, which may count records that the log has lost, run " +
         "weir checkpoints rewind --partition '" + to_string(source) + "' --offset " + at;
}

/// Explains the refusals of one or more partitions, so that one failed start shows all the rewinds that are needed.
inline std::string explain_refusals(const std::map<topic_partition, log_change>& changes) {
  for (const auto& [source, change] : changes)
    if (is_rekey_topic(source.topic))
      return explain_refusal(source, change);
  const auto& [first, first_change] = *changes.begin();
  auto text = explain_refusal(first, first_change);
  auto replaced = first_change.intact_to ? "" : first.topic;
  for (const auto& [source, change] : changes) {
    if (source == first || source.topic == replaced)
      continue;
    replaced = change.intact_to ? "" : source.topic;
    text += "; also run weir checkpoints rewind " +
            (change.intact_to ? "--partition '" + to_string(source) + "'" : "--topic " + source.topic) + " --offset " +
            std::to_string(change.intact_to.value_or(offset{0}).value);
  }
  return text;
}

} // namespace weir::detail
