// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/region_graph.hpp>
#include <weir/config/detail/settings.hpp>
#include <weir/runtime/region/region_effects.hpp>
#include <weir/runtime/state/region_state.hpp>
#include <weir/runtime/store/sql_store.hpp>

namespace weir::detail {

/// A graph that is checked, and its state in this process.
struct region_plan {
  std::shared_ptr<const region_graph> graph;
  std::shared_ptr<region_state> state;
};

inline bool is_remote(const stage_plan& stage) {
  return stage.shape.is_remote;
}

/// The part of `state_memory` for the tasks. The rest is for RocksDB.
std::size_t task_memory_of(const region_options& options);

/// Sets the numbers of partitions of a region with time; see `prepare_task_topics`.
using topic_preparer = std::function<expected<void>(task_layout& layout, checkpoint_store& store)>;

/// Checks the graph, and adds the region's settings to `consumer`. It opens the store once, so that a store which
/// refuses the region fails the start. With control input, the partitions that were assigned last are selected again.
/// It blocks. Without `prepare_topics`, it asks Kafka.
expected<std::shared_ptr<const region_plan>> plan_region(const region_graph& graph, settings& consumer,
                                                         const topic_preparer& prepare_topics = {});

/// What a coordinator needs of the settings.
region_rules rules_of(const settings& consumer);

/// Connects to the region's checkpoint store. It blocks.
expected<std::unique_ptr<sql_store>> open_region_store(const region_layout& layout, const region_settings& options,
                                                       sql::if_missing missing);

} // namespace weir::detail
