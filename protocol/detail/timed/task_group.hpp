// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/timed/event_time.hpp>
#include <weir/protocol/error.hpp>

namespace weir::detail {

/// One topic that the tasks of a `task_group` read.
struct group_input {
  std::string topic;
  std::uint32_t stage = 0; ///< The stage at which its records enter.
  bool is_table = false;
  event_time delay = 0;     ///< By how much its clock is behind its highest time, or behind its senders' clocks.
  bool checks_keys = false; ///< Its keys meet those of another input.

  std::string sender{};     ///< Of a rekey topic: the lead of the group that writes it. Otherwise empty.
  std::int32_t senders = 0; ///< The number of that group's tasks.
  std::int32_t wanted_partitions = 0;
  /// The inputs that it meets do not all have its codec for keys, so only the codec of their type is common to them.
  bool checks_encoded_keys = false;

  [[nodiscard]] bool is_rekey() const { return !sender.empty(); }
};

/// The stages of a region with time that are connected without a rekey topic. A *task* runs them for partition n of
/// every input.
struct task_group {
  std::vector<group_input> inputs; ///< In the order in which ties are merged.
  std::int32_t partitions = 0;

  /// The topic that the consumer subscribes to, and whose partitions have the tasks' state. Tables come first, so it is
  /// one only if all inputs are.
  [[nodiscard]] const std::string& lead() const { return inputs.back().topic; }
  [[nodiscard]] const group_input* find(std::string_view topic) const;
  /// The partitions of one task.
  [[nodiscard]] partition_list partitions_of(std::int32_t task) const;
};

/// The groups of a region, each after those that send to it. There is none in a region without time.
struct task_layout {
  std::vector<task_group> groups;

  /// These two give null for a topic that the region does not read.
  [[nodiscard]] const task_group* group_of(std::string_view topic) const;
  [[nodiscard]] const group_input* input_of(std::string_view topic) const;

  /// The region must read the topic.
  [[nodiscard]] const std::string& lead_of(std::string_view topic) const { return group_of(topic)->lead(); }
  [[nodiscard]] bool has_rekey() const;

  /// Gives all partitions of the tasks whose leads are among `sources`, in order.
  [[nodiscard]] partition_list with_followers(const partition_list& sources) const;
};

/// The way on for a region with time whose tasks can be neither rewound nor rebuilt.
inline constexpr std::string_view new_name_advice =
    "give the region another name and a start position, from which it writes all output again";

/// The error for an input whose number of partitions has changed.
error grown_input_error(const std::string& topic, std::int32_t before, std::int32_t after);
error deleted_rekey_error(const std::string& topic);

/// Names the topic of a rekey stage.
std::string rekey_topic_name(std::string_view group, std::string_view region, std::string_view stage);
bool is_rekey_topic(std::string_view topic);

} // namespace weir::detail
