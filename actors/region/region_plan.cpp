// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/region/region_plan.hpp>

#include <weir/actors/region/task_planning.hpp>
#include <weir/config/detail/codec_setup.hpp>
#include <weir/config/detail/combinations.hpp>
#include <weir/config/detail/region_settings.hpp>
#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/kafka/library.hpp>
#include <weir/runtime/store/assignment_list.hpp>
#include <weir/runtime/timed/task_topics.hpp>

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
    if (shape.is_remote && shape.scope != stage_scope::none && graph.options.state_directory.open)
      return fail(errc::invalid_option, "the stage '" + shape.name +
                                            "' is remote, and a node holds its share of the state in memory; "
                                            "leave out is_remote or state_directory");
    traits.has_shared_state = traits.has_shared_state || shape.scope == stage_scope::shared;
    traits.has_keyed_state = traits.has_keyed_state || shape.scope == stage_scope::key;
    if (const auto* output = std::get_if<topic_stage>(&body))
      traits.output_topics.insert(output->topic);
    if (const auto* node = std::get_if<timed_node>(&body); node && shape.is_output)
      traits.output_topics.insert(node->topic);
  }
  return traits;
}

void add_tasks(region_traits& traits, task_layout tasks) {
  for (const auto& group : tasks.groups)
    for (const auto& input : group.inputs)
      if (input.is_rekey())
        traits.output_topics.insert(input.topic);
  traits.tasks = std::move(tasks);
}

expected<void> count_tasks(settings& consumer, checkpoint_store& store, const topic_preparer& prepare_topics) {
  if (!tasks_of(consumer))
    return {};
  auto region = std::make_shared<region_settings>(*consumer.region);
  kafka::admin admin{consumer};
  return (prepare_topics ? prepare_topics(region->tasks, store) : prepare_task_topics(region->tasks, admin, store))
      .map([&] { consumer.region = std::move(region); });
}

region_layout layout_of(const region_graph& graph, const settings& consumer) {
  region_layout layout{consumer.region->name};
  for (const auto& next : graph.stages)
    if (next.shape.scope != stage_scope::none)
      layout.stages[next.shape.stored_name()] = {};
  if (consumer.control_input)
    layout.stages[std::string{assignment_stage}] = {};
  if (tasks_of(consumer))
    layout.stages[std::string{tasks_stage}] = {};
  return layout;
}

expected<std::unique_ptr<backend_factory>> open_backends(const region_settings& options) {
  const auto& [path, open] = options.state_directory;
  return open ? open({path, options.name, options.state_memory - task_memory_of(options)}) : make_memory_factory();
}

/// Gives the lead whose partitions have the state of a stage behind `without_time`, unless there are several.
std::string only_lead_before(const region_graph& graph, const stage_shape& shape) {
  std::set<std::string> leads;
  for (std::set<std::uint32_t> open{shape.inputs.begin(), shape.inputs.end()}; !open.empty();) {
    const auto& earlier = graph.stages[open.extract(*open.rbegin()).value()].shape;
    if (earlier.has_time())
      leads.insert(earlier.topics.back());
    open.insert(earlier.inputs.begin(), earlier.inputs.end());
  }
  return leads.size() == 1 ? *leads.begin() : "";
}

/// Gives the graph's stages the ids that the store has for them.
state_plan plan_state(region_graph& graph, const region_layout& layout, const selection& reads) {
  state_plan plan{layout, {}, reads.topics, !reads.patterns.empty()};
  for (const auto& source : reads.partitions)
    plan.topics.insert(source.topic);
  for (auto& [shape, types, body] : graph.stages) {
    if (shape.has_time())
      plan.followers.insert(shape.topics.begin(), shape.topics.end() - 1);
    if (shape.scope == stage_scope::none)
      continue;
    shape.state = layout.stages.at(shape.stored_name());
    auto* handler = std::get_if<handler_stage>(&body);
    auto* timed = std::get_if<timed_node>(&body);
    auto& schema = plan.schemas.emplace_back(handler ? handler->schema : state_schema{shape.name, shape.scope});
    if (timed) {
      timed->schema.id = shape.state;
      schema = timed->schema;
    } else if (shape.scope != stage_scope::shared) {
      schema.topic = only_lead_before(graph, shape);
    }
    schema.id = shape.state;
    guard_function(schema.check, graph.guard);
    guard_function(schema.migrate, graph.guard);
    if (handler && graph.options.state_directory.open) // Its reads may wait for the disk.
      handler->blocks = true;
  }
  return plan;
}

expected<void> select_stored_assignment(sql_store& store, selection& reads) {
  reads.partitions.clear();
  return store.visit({global_partition()}, {},
                     [&reads](const std::string& stage, const auto&, const entry_view& entry) {
                       if (stage == assignment_stage)
                         reads.partitions = unpack_assignment(entry.value.value_or(""));
                       return expected<void>{};
                     });
}

} // namespace

std::size_t task_memory_of(const region_options& options) {
  return options.state_directory.open ? options.state_memory / 3 : options.state_memory;
}

expected<std::unique_ptr<sql_store>> open_region_store(const region_layout& layout, const region_settings& options,
                                                       sql::if_missing missing) {
  auto db = open_database(options.store, options.store_within, missing);
  if (!db)
    return fail(db.error());
  return open_store(std::move(*db), layout, static_cast<std::size_t>(options.kept_checkpoints), missing);
}

expected<std::shared_ptr<const region_plan>> plan_region(const region_graph& graph, settings& consumer,
                                                         const topic_preparer& prepare_topics) {
  auto own = std::make_shared<region_graph>(graph);
  const auto settled = describe_graph(graph).and_then([&](region_traits traits) {
    return plan_tasks(*own, consumer)
        .and_then([&](task_layout tasks) {
          add_tasks(traits, std::move(tasks));
          return settle_region(consumer, graph.options, std::move(traits), kafka::loaded_library());
        })
        .and_then([&] {
          return check_codecs(graph.hooks, codec_use::writes,
                              consumer.output ? consumer.output->connection.codecs.get() : nullptr);
        });
  });
  if (!settled)
    return fail(settled.error());
  auto backends = open_backends(*consumer.region);
  if (!backends)
    return fail(backends.error());
  const auto store = open_region_store(layout_of(graph, consumer), *consumer.region, sql::if_missing::create);
  if (!store)
    return fail(store.error());
  return (consumer.control_input ? select_stored_assignment(**store, consumer.reads)
                                 : count_tasks(consumer, **store, prepare_topics))
      .map([&] {
        const auto& layout = (*store)->layout();
        auto state = std::make_shared<region_state>(plan_state(*own, layout, consumer.reads), std::move(*backends));
        if (tasks_of(consumer))
          add_timed_plans(*own, consumer, layout.stages.at(std::string{tasks_stage}));
        return std::make_shared<const region_plan>(region_plan{std::move(own), std::move(state)});
      });
}

region_rules rules_of(const settings& consumer) {
  const auto& region = *consumer.region;
  return {.name = region.name,
          .period = region.checkpoint_period,
          .trigger_count = region.trigger_count.value_or(0),
          .drain_timeout = region.drain_within,
          .store_timeout = region.store_within,
          .reset_timeout = region.reset_timeout,
          .backoff = region.reset_backoff,
          .max_resets = region.max_resets,
          .max_attempts = consumer.max_attempts.value_or(0),
          .is_in_group = consumer.joins_group(),
          .has_shared_state = region.has_shared_state,
          .keeps_assignment = consumer.control_input,
          .has_output = consumer.output != nullptr,
          .is_transactional = region.is_transactional,
          .dead_letters_rejected = !consumer.dead_letter_topic.empty(),
          .dead_letters_malformed = record_policy(consumer).dead_letters_malformed,
          .has_keyed_state = region.has_keyed_state,
          .has_start_position = consumer.start_position != start_position::committed,
          .rebuilds = region.rebuild,
          .max_batches = 4 * static_cast<std::size_t>(consumer.max_in_flight),
          .task_memory = task_memory_of(region) / static_cast<std::size_t>(consumer.pollers),
          .tasks = region.tasks};
}

} // namespace weir::detail
