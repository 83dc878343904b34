// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/region/region_plan.hpp>

#include <weir/config/detail/combinations.hpp>
#include <weir/config/detail/region_settings.hpp>
#include <weir/runtime/kafka/library.hpp>
#include <weir/runtime/store/assignment_list.hpp>
#include <weir/runtime/store/sql_store.hpp>

namespace weir::detail {

namespace {

constexpr std::size_t max_stages = 1000;

expected<void> check_stage(const stage_shape& shape, std::set<std::string>& names) {
  const auto refuse = [&shape](const char* why) {
    return fail(errc::invalid_option, "the stage '" + shape.name + "' " + why);
  };
  if (auto valid = shape.is_output ? expected<void>{} : check_name("a stage's name", shape.name); !valid)
    return valid;
  if (!shape.is_output && !names.insert(shape.name).second)
    return refuse("is there twice; give each stage a name of its own");
  if (std::set<std::uint32_t>{shape.inputs.begin(), shape.inputs.end()}.size() != shape.inputs.size())
    return refuse("gets a stream that is merged with itself");
  if (shape.workers < 1 || shape.workers > max_workers)
    return refuse("must have 1 to 1000 workers");
  if (shape.scope == stage_scope::shared && shape.workers > 1)
    return refuse("has shared state, so it takes one worker only");
  return {};
}

expected<region_traits> describe_graph(const region_graph& graph) {
  if (graph.stages.size() < 2 || graph.stages.size() > max_stages + 1)
    return fail(errc::invalid_option, "a region takes 1 to 1000 stages");
  if (!graph.soundness)
    return fail(graph.soundness.error());
  region_traits traits;
  std::set<std::string> names;
  for (const auto& [shape, types, body] : std::span{graph.stages}.subspan(1)) {
    if (const auto valid = check_stage(shape, names); !valid)
      return fail(valid.error());
    traits.has_shared_state = traits.has_shared_state || shape.scope == stage_scope::shared;
    traits.has_keyed_state = traits.has_keyed_state || shape.scope == stage_scope::key;
    if (const auto* output = std::get_if<topic_stage>(&body))
      traits.output_topics.insert(output->topic);
  }
  return traits;
}

region_layout layout_of(const region_graph& graph, const settings& consumer) {
  region_layout layout{consumer.region->name, static_cast<std::uint32_t>(graph.options.key_groups), {}};
  for (const auto& next : graph.stages)
    if (next.shape.scope != stage_scope::none)
      layout.stages.insert(next.shape.stored_name());
  if (consumer.control_input)
    layout.stages.emplace(assignment_stage);
  return layout;
}

} // namespace

expected<std::unique_ptr<checkpoint_store>> open_region_store(const region_layout& layout,
                                                              const region_settings& options, sql::if_missing missing) {
  auto db = open_database(options.store, options.store_within, missing);
  if (!db)
    return fail(db.error());
  return open_store(std::move(*db), layout, static_cast<std::size_t>(options.kept_checkpoints), missing);
}

expected<std::shared_ptr<const region_plan>> plan_region(const region_graph& graph, settings& consumer) {
  const auto settled = describe_graph(graph).and_then([&](region_traits traits) {
    return settle_region(consumer, graph.options, std::move(traits), kafka::loaded_library());
  });
  if (!settled)
    return fail(settled.error());
  auto plan = std::make_shared<const region_plan>(
      region_plan{std::make_shared<const region_graph>(graph), layout_of(graph, consumer)});
  const auto store = open_region_store(plan->layout, *consumer.region, sql::if_missing::create);
  if (!store)
    return fail(store.error());
  if (!consumer.control_input)
    return plan;
  return (*store)->read(global_partition(), {}).map([&](const partition_states& states) {
    consumer.reads.partitions = unpack_assignment(states);
    return plan;
  });
}

} // namespace weir::detail
