// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/region/task_planning.hpp>

#include <weir/runtime/timed/timed_plan.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

/// The stages with time, by their indexes in the graph. Each comes after its inputs.
using node_map = std::map<std::uint32_t, timed_node*>;

node_map timed_nodes_of(region_graph& graph) {
  node_map nodes;
  for (std::uint32_t index = 0; index < graph.stages.size(); ++index)
    if (auto* node = std::get_if<timed_node>(&graph.stages[index].body))
      nodes[index] = node;
  return nodes;
}

/// The stages in the same task whose records or state a stage uses.
std::vector<std::uint32_t> used_by(const timed_node& node) {
  std::vector<std::uint32_t> stages;
  for (const auto edge : node.inputs)
    stages.push_back(edge.stage);
  if (node.role == node_role::table_join)
    stages.push_back(node.linked);
  return stages;
}

bool is_entry(const timed_node& node) {
  return node.role == node_role::source || node.role == node_role::rekey_reader;
}

bool is_late_port(timed_edge edge) {
  return edge.port >= stream_kind::late;
}

/// Gives the first stage of each stage's group.
std::map<std::uint32_t, std::uint32_t> find_hosts(const node_map& nodes) {
  std::map<std::uint32_t, std::uint32_t> hosts;
  for (const auto& [index, node] : nodes) {
    hosts[index] = index;
    for (const auto used : used_by(*node)) {
      const auto [first, other] = std::minmax({hosts[index], hosts[used]});
      for (auto& [stage, host] : hosts)
        host = host == other ? first : host;
    }
  }
  return hosts;
}

class task_planner {
public:
  task_planner(region_graph& graph, const settings& consumer)
      : graph_{&graph}, consumer_{&consumer}, nodes_{timed_nodes_of(graph)}, hosts_{find_hosts(nodes_)} {}

  expected<task_layout> plan() {
    if (nodes_.empty())
      return layout_;
    follow_records();
    find_tables();
    auto planned = check_graph();
    for (const auto& [index, node] : nodes_)
      planned = planned.and_then([this, next = node] { return check_late(*next); });
    for (const auto& [index, host] : hosts_)
      planned = planned.and_then([this, first = host] { return add_group(first); });
    return planned.map([this] {
      give_workers();
      return layout_;
    });
  }

private:
  /// What is known of a stage from the stages around it.
  struct facts {
    bool may_be_late = false;
    std::set<std::uint32_t> entries{}; ///< Those whose keys its results have.
    bool checks_keys = false;
    bool feeds_table = false;
    bool feeds_other = false;
  };

  [[nodiscard]] bool passes_inputs() const {
    return graph_->options.when_quiet.value_or(keep_waiting).after.has_value();
  }

  bool may_be_late(const std::vector<timed_edge>& edges) {
    return std::ranges::any_of(
        edges, [this](timed_edge edge) { return is_late_port(edge) || facts_[edge.stage].may_be_late; });
  }

  void follow_records() {
    for (const auto& [index, node] : nodes_) {
      auto& known = facts_[node->index = index];
      node->name = graph_->stages[index].shape.name;
      for (const auto edge : node->inputs) {
        const auto& from = *nodes_.at(edge.stage);
        node->lag = std::max(node->lag, from.lag + (is_late_port(edge) ? 0 : from.holds_back));
      }
      known.may_be_late =
          node->delay == result_delay::as_input ? may_be_late(node->inputs) : node->delay == result_delay::any;
      if (node->role == node_role::rekey_reader) {
        auto& writer = *nodes_.at(node->linked);
        const auto& region = graph_->options.name;
        writer.topic = node->topic =
            rekey_topic_name(consumer_->group_id, region.empty() ? consumer_->group_id : region, writer.name);
        known.may_be_late = facts_[node->linked].may_be_late || passes_inputs();
      }
      follow_keys(*node, known);
    }
  }

  void follow_keys(const timed_node& node, facts& known) {
    if (is_entry(node))
      known.entries = {node.index};
    if (node.role != node_role::per_task)
      for (const auto used : used_by(node))
        known.entries.insert(facts_[used].entries.begin(), facts_[used].entries.end());
    if (node.is_keyed && known.entries.size() > 1)
      for (const auto entry : known.entries)
        facts_[entry].checks_keys = true;
  }

  /// An input counts as a table if all its records go to tables.
  void find_tables() {
    for (const auto& [index, node] : std::views::reverse(nodes_)) {
      const auto& known = facts_[index];
      const bool is_table = node->role == node_role::table || (known.feeds_table && !known.feeds_other);
      node->is_table = node->is_table || is_table;
      for (const auto edge : node->inputs)
        (is_table ? facts_[edge.stage].feeds_table : facts_[edge.stage].feeds_other) = true;
    }
  }

  [[nodiscard]] expected<void> check_graph() const {
    for (const auto& next : graph_->stages)
      if (std::ranges::count(next.shape.inputs, source_task_id.stage) > 0)
        return fail(errc::invalid_option,
                    "the stage '" + next.shape.name +
                        "' follows input, but the region has time; read its topic with stream_of");
    std::set<std::string> topics;
    for (const auto& [index, node] : nodes_) {
      if (node->role == node_role::source && !topics.insert(node->topic).second)
        return fail(errc::invalid_option, "the region reads the topic '" + node->topic +
                                              "' twice; call stream_of or table_of once, and use its result twice");
      if (node->role == node_role::table && !graph_->options.when_quiet)
        return fail(
            errc::invalid_option,
            "the table '" + node->name +
                "' holds its tasks back while it has no updates; set the option when_quiet to weir::keep_waiting if it "
                "gets heartbeats, which gives the same results on every run, or else to weir::go_on_after(TIME)");
    }
    return {};
  }

  expected<void> check_late(const timed_node& node) {
    const auto any_node = [this](const auto& holds) {
      return std::ranges::any_of(nodes_, [&holds](const auto& next) { return holds(*next.second); });
    };
    if (node.drops_late || !consumer_->dead_letter_topic.empty())
      return {};
    for (const auto& [port, edges] : node.late_ports) {
      const timed_edge own{node.index, port};
      const bool is_joined = any_node(
          [&node](const timed_node& next) { return next.role == node_role::table_join && next.linked == node.index; });
      if ((node.role == node_role::table ? is_joined && !passes_inputs() : may_be_late(edges)) &&
          !any_node([own](const timed_node& next) { return std::ranges::count(next.inputs, own) > 0; }))
        return fail(
            errc::invalid_option,
            fmt::format("the stage '{}' can get late records, and has no place for them; connect its {}(), or give "
                        "a dead_letter_topic, or call its drop_late()",
                        node.name, port == stream_kind::late ? "late" : "other_late"));
    }
    return {};
  }

  /// Adds a group after those that send to it.
  expected<void> add_group(std::uint32_t host) { // NOLINT(misc-no-recursion): a region has up to 1000 stages.
    if (!groups_.try_emplace(host).second)
      return {};
    task_group group;
    event_time ahead = 0;
    for (const auto& [index, node] : nodes_) {
      if (hosts_.at(index) != host || !is_entry(*node))
        continue;
      auto& input = group.inputs.emplace_back(
          group_input{node->topic, index, node->is_table, node->max_delay, facts_[index].checks_keys});
      auto own_ahead = node->max_delay;
      if (node->role == node_role::rekey_reader) {
        const auto& writer = *nodes_.at(node->linked);
        if (auto added = add_group(hosts_.at(writer.index)); !added)
          return added;
        const auto& sender = groups_.at(hosts_.at(writer.index));
        if (sender.lead.empty())
          return fail(errc::invalid_option, "the records of the rekey '" + writer.name +
                                                "' meet others of the tasks that they come from, so those "
                                                "would wait for themselves; rekey the other records too");
        input.sender = sender.lead;
        input.wanted_partitions = node->partitions;
        own_ahead = sender.ahead + writer.lag;
      }
      ahead = std::max(ahead, input.is_table ? 0 : own_ahead);
    }
    for (auto& input : group.inputs) // Otherwise a record would miss the updates just before it.
      input.delay += input.is_table ? ahead : 0;
    std::ranges::sort(group.inputs, {}, [](const group_input& next) { return std::pair{!next.is_table, next.topic}; });
    groups_[host] = {group.lead(), ahead};
    layout_.groups.push_back(std::move(group));
    return {};
  }

  void give_workers() {
    for (const auto& [index, host] : hosts_) {
      auto& first = graph_->stages[host].shape;
      auto& own = graph_->stages[index].shape;
      first.workers = std::max(first.workers, index == host ? 1 : std::exchange(own.workers, 0));
      nodes_.at(index)->schema.topic = groups_.at(host).lead;
      if (nodes_.at(index)->role == node_role::exit)
        graph_->stages[nodes_.at(index)->linked].shape.inputs = {host};
      if (index != host)
        continue;
      first.inputs = {source_task_id.stage};
      for (const auto& input : layout_.group_of(groups_.at(host).lead)->inputs)
        first.topics.push_back(input.topic);
    }
  }

  struct planned_group {
    std::string lead;     ///< Empty while it is being planned.
    event_time ahead = 0; ///< How far the time of a stream's record can be ahead of the clock.
  };

  region_graph* graph_;
  const settings* consumer_;
  node_map nodes_;
  std::map<std::uint32_t, std::uint32_t> hosts_;
  std::map<std::uint32_t, facts> facts_;
  std::map<std::uint32_t, planned_group> groups_; ///< By their first stages.
  task_layout layout_;
};

} // namespace

std::vector<std::string> source_topics(const region_graph& graph) {
  std::vector<std::string> topics;
  for (const auto& next : graph.stages)
    if (const auto* node = std::get_if<timed_node>(&next.body); node && node->role == node_role::source)
      topics.push_back(node->topic);
  return topics;
}

expected<task_layout> plan_tasks(region_graph& graph, const settings& consumer) {
  return task_planner{graph, consumer}.plan();
}

void add_timed_plans(region_graph& graph, const settings& consumer, stage_id tasks) {
  const auto& region = *consumer.region;
  const auto nodes = timed_nodes_of(graph);
  const auto hosts = find_hosts(nodes);
  std::size_t queues = 0;
  for (const auto& [index, node] : nodes)
    queues += node->role == node_role::rekey_reader ? graph.stages[hosts.at(index)].shape.workers : 0;
  const auto queue_bytes =
      consumer.memory_budget / 4 / static_cast<std::size_t>(consumer.pollers) / std::max<std::size_t>(queues, 1);
  for (const auto& group : region.tasks.groups) {
    timed_plan plan{group,
                    {},
                    tasks,
                    region.when_quiet.value_or(keep_waiting),
                    region.close_at_end,
                    region.trust_partitioner,
                    consumer.dead_letter_topic,
                    queue_bytes};
    const auto host = hosts.at(group.inputs.front().stage);
    for (const auto& [index, node] : nodes)
      if (hosts.at(index) == host)
        if (auto& own = plan.stages.emplace_back(*node); own.role == node_role::rekey_writer)
          own.partitions = region.tasks.group_of(own.topic)->partitions;
    graph.stages[host].shape.state = tasks;
    graph.timed_plans[host] = std::make_shared<const timed_plan>(std::move(plan));
  }
}

} // namespace weir::detail
