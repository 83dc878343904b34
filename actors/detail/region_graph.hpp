// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/batch_wrapper.hpp>
#include <weir/actors/detail/handler_guard.hpp>
#include <weir/config/region_options.hpp>
#include <weir/protocol/detail/state/state_schema.hpp>
#include <weir/protocol/detail/timed/timed_node.hpp>
#include <weir/protocol/detail/work.hpp>

#include <variant>

namespace weir::detail {

struct timed_plan;

/// A stage that runs a handler, in actors of Weir's.
struct handler_stage {
  std::function<std::unique_ptr<task_work>()> make;
  bool blocks = false;
  state_schema schema{}; ///< Of a stage with state.
};

/// A stage that is the application's actor.
struct actor_stage {
  std::function<caf::actor()> make;
  std::vector<batch_wrapper> wrap; ///< For each input.
};

struct topic_stage {
  std::string topic;
};

struct stage_plan {
  stage_shape shape;
  std::string types; ///< Of the records that it takes, and those that it gives.
  std::variant<std::monostate, handler_stage, actor_stage, topic_stage, timed_node> body{};
};

/// A region's stages and options, as the application has described them. Stage 0 is the entry.
struct region_graph {
  region_options options;
  std::vector<stage_plan> stages{{{"the input"}, {}}};
  caf::actor node_registry{}; ///< Through which nodes join, or null.
  /// That of the consumer or node that runs this copy of the graph.
  shared_guard guard = std::make_shared<handler_guard>();
  expected<void> soundness{}; ///< What is wrong with the options of a stage.
  codec_hooks hooks{};        ///< Of the types of all its streams.
  /// Of a region with time that is planned: what the workers of each group's stage run.
  std::map<std::uint32_t, std::shared_ptr<const timed_plan>> timed_plans{};
};

} // namespace weir::detail
