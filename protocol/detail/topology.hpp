// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/entry_format.hpp>
#include <weir/protocol/position.hpp>

#include <optional>
#include <string_view>

namespace weir::detail {

/// What a stage's state belongs to. The numbers cross the wire, so new ones go last.
enum class stage_scope : std::uint8_t { none, key, partition, shared, actor };

/// Identifies one worker of one stage. Stage 0 is the coordinator, where records enter.
struct task_id {
  std::uint32_t stage = 0;
  std::uint32_t worker = 0;

  friend auto operator<=>(task_id, task_id) = default;
};

inline constexpr task_id source_task_id{};

/// Stands for the region as a whole, where the store wants a partition.
inline topic_partition global_partition() {
  return {{}, 0};
}

/// The stage of the global partition that lists the partitions which commands have assigned.
inline constexpr std::string_view assignment_stage = "(assignment)";

/// The stage under which the tasks of a region with time store their clocks.
inline constexpr std::string_view tasks_stage = "(tasks)";

/// A stage's place in the graph of its region, without its code.
struct stage_shape {
  std::string name;
  stage_scope scope = stage_scope::none;
  std::vector<std::uint32_t> inputs{}; ///< Earlier stages.
  std::uint32_t workers = 1;
  bool is_output = false;      ///< It writes to Kafka.
  bool is_intercepted = false; ///< It runs interceptors, so the keys in Kafka cannot choose its worker.
  bool is_remote = false;      ///< It runs on other nodes, so its tasks are sent their state.
  stage_id state{};            ///< 0 for a stage without state.
  /// Of a stage with time: all that its state depends on beside its type, such as the size of its windows.
  std::string kind{};
  /// In a region with time, one stage's workers run all stages that read these topics, and the others have no worker.
  std::vector<std::string> topics{};

  /// Whether its workers run tasks with time.
  [[nodiscard]] bool has_time() const { return !topics.empty(); }

  /// The stage's name in the store. It includes the scope, so that a stage cannot load another kind of state.
  [[nodiscard]] std::string stored_name() const;
};

/// FNV-1a. It is part of the commits' format, and unlike Kafka's partitioners, so that a partition's keys spread.
inline std::uint32_t stable_hash(std::string_view bytes) {
  std::uint32_t hash = 2'166'136'261U;
  for (const char next : bytes)
    hash = (hash ^ static_cast<unsigned char>(next)) * 16'777'619U;
  return hash;
}

inline std::uint32_t key_group_of(std::optional<std::string_view> key, std::uint32_t key_groups) {
  const auto hash = key ? stable_hash(*key) : 0;
  return (hash ^ hash >> 16U) % key_groups;
}

/// The stages and tasks of a region in one epoch, and which task owns which key group.
struct topology {
  std::uint32_t key_groups = 1;
  std::vector<stage_shape> stages;

  /// Lists all tasks except the coordinator.
  [[nodiscard]] std::vector<task_id> tasks() const;
  [[nodiscard]] std::vector<std::uint32_t> successors(std::uint32_t stage) const;
  [[nodiscard]] bool splits_by_key(std::uint32_t stage) const;
  [[nodiscard]] task_id owner(std::uint32_t stage, const topic_partition& source, std::uint32_t key_group) const;
  [[nodiscard]] std::string describe(task_id task) const;
};

} // namespace weir::detail
