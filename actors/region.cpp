// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/region.hpp>

#include <weir/actors/nodes/node_link.hpp>
#include <weir/actors/nodes/node_registry.hpp>
#include <weir/actors/region/local_tasks.hpp>
#include <weir/runtime/region/region_wire.hpp>
#include <weir/runtime/state/state_queries.hpp>

namespace weir {

using namespace detail;

namespace {

/// What two nodes must agree on.
std::string signature_of(const region_graph& graph) {
  std::string text = "a region of";
  for (std::size_t index = 0; index < graph.stages.size(); ++index) {
    if (const auto& stage = graph.stages[index]; is_remote(stage)) {
      const auto& [version, kind, element_shape, shape] = std::get<handler_stage>(stage.body).schema.type;
      text += " stage " + std::to_string(index) + ", " + stage.shape.stored_name() + ", " + stage.types + ", version " +
              std::to_string(version) + " of ";
      if (kind != state_kind::value)
        text += kind == state_kind::map ? "a map from " + element_shape + " to " : "a list of ";
      text += shape + ", after";
      for (const auto input : stage.shape.inputs)
        text += ' ' + std::to_string(input);
      text += ';';
    }
  }
  return text;
}

/// A node's tasks, for each coordinator of the region that it has joined.
class region_service final : public node_service {
public:
  region_service(node_port port, std::shared_ptr<const region_graph> graph)
      : port_{std::move(port)}, graph_{std::move(graph)} {}

  expected<void> take(std::uint64_t channel, std::string_view bytes) override {
    if (bytes.empty()) { // That coordinator has ended, or has no tasks for this node.
      task_sets_.erase(channel);
      return {};
    }
    return unpack_envelope(bytes).and_then([&](envelope message) -> expected<void> {
      const auto* restore = std::get_if<restore_request>(&message.content);
      if (restore && restore->content.is_whole && !is_remote_task(*graph_, restore->shape, message.to))
        return fail(errc::unsupported, "the source has sent a task that this node's region does not have");
      auto& tasks = task_sets_
                        .try_emplace(channel, port_.self, graph_,
                                     [this, channel](envelope next) { route(channel, std::move(next)); })
                        .first->second;
      if (restore && restore->content.is_whole)
        tasks.start_tasks(message.to, message.epoch,
                          {.drops_malformed = restore->keeps_malformed,
                           .interceptors = port_.decoding.interceptors,
                           .codecs = port_.decoding.codecs});
      if (std::holds_alternative<epoch_end>(message.content))
        tasks.stop_tasks();
      tasks.deliver(message);
      return {};
    });
  }

private:
  void route(std::uint64_t channel, envelope message) {
    if (const auto found = task_sets_.find(channel); found != task_sets_.end() && !found->second.deliver(message))
      port_.send(channel, pack_envelope(message));
  }

  node_port port_;
  std::shared_ptr<const region_graph> graph_;
  std::map<std::uint64_t, local_tasks> task_sets_;
};

/// Ties the graph's handlers, and the functions that spawn its actors, to a handle.
void set_guard(region_graph& graph, const shared_guard& guard) {
  graph.guard = guard;
  guard_interceptors(graph.options.output.interceptors, guard);
  for (auto& next : graph.stages)
    if (auto* body = std::get_if<actor_stage>(&next.body); body && body->make)
      body->make = [make = body->make, guard] {
        const handler_guard::call running{*guard};
        return running.is_admitted() ? make() : caf::actor{};
      };
}

} // namespace

expected<region_consumer> region_consumer::spawn(caf::actor_system& system, const consumer_options& options,
                                                 const region& graph) {
  auto own = *graph.graph_;
  region_consumer spawned;
  set_guard(own, spawned.guard());
  if (const auto usable = require_types(); !usable)
    return fail(usable.error());
  if (std::ranges::any_of(own.stages, [](const stage_plan& next) { return is_remote(next); }))
    own.node_registry = spawned.node_registry_ =
        spawn_node_registry(system, signature_of(own), default_silence, options.logger);
  const auto launched = spawned.launch(system, options, {}, {}, &own);
  if (own.node_registry)
    end_registry_with(own.node_registry, spawned.actor());
  if (!launched)
    return fail(launched.error());
  return spawned;
}

expected<std::uint16_t> region_consumer::listen(const std::string& address) const {
  if (!node_registry_)
    return fail(errc::invalid_option, "no stage of the region is remote, so nodes would have nothing to do");
  return listen_for_nodes(node_registry_, address);
}

expected<state_reply> region_consumer::query(const state_query& wanted) const {
  if (wanted.key && has_local_frame(*wanted.key))
    return fail(errc::invalid_command,
                "a key of a schema registry's codec does not tell its bytes; give those to query");
  return answer_query(local_state(), wanted);
}

expected<void> region_consumer::check_key_type(const std::string& stage, const std::string& type,
                                               bool needs_context) const {
  return find_queried_stage(local_state(), stage).and_then([&](const state_schema* schema) -> expected<void> {
    if (schema->scope != stage_scope::key) // The query says so.
      return {};
    if (schema->key_codec.empty() || needs_context)
      return fail(errc::invalid_command,
                  "the type of the keys of the stage '" + stage + "' does not tell their bytes; give those to query");
    if (schema->key_codec != type && (schema->key_codec != "blob" || type != "string"))
      return fail(key_type_error(*schema));
    return {};
  });
}

worker_node join_region(caf::actor_system& system, const join_options& options, const region& graph) {
  const auto own = std::make_shared<region_graph>(*graph.graph_);
  set_guard(*own, std::make_shared<handler_guard>());
  return {
      system,     options,    signature_of(*own),
      own->hooks, own->guard, [own](node_port port) { return std::make_unique<region_service>(std::move(port), own); }};
}

} // namespace weir
