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
  stages.reserve(node.inputs.size() + 1);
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
    auto planned = check_graph().and_then([this] { return find_levels(); });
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
    std::set<std::uint32_t> sources{}; ///< The entries whose records reach it.
    bool checks_keys = false;
    bool checks_encoded_keys = false;
    std::size_t level = 0; ///< Of an entry: its records go before those of the lower levels.
    bool feeds_table = false;
    bool feeds_other = false;
  };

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
        known.may_be_late = facts_[node->linked].may_be_late || passes_quiet_inputs(graph_->options);
      }
      follow_keys(*node, known);
    }
  }

  void follow_keys(const timed_node& node, facts& known) {
    if (is_entry(node))
      known.entries = known.sources = {node.index};
    for (const auto edge : node.inputs)
      known.sources.insert(facts_[edge.stage].sources.begin(), facts_[edge.stage].sources.end());
    if (node.role != node_role::per_task)
      for (const auto used : used_by(node))
        known.entries.insert(facts_[used].entries.begin(), facts_[used].entries.end());
    if (!node.is_keyed || known.entries.size() < 2)
      return;
    std::set<std::pair<node_role, bool>> key_forms;
    for (const auto entry : known.entries)
      key_forms.emplace(nodes_.at(entry)->role, nodes_.at(entry)->has_key_decoder);
    for (const auto entry : known.entries) {
      facts_[entry].checks_keys = true;
      facts_[entry].checks_encoded_keys = facts_[entry].checks_encoded_keys || key_forms.size() > 1;
    }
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

  std::size_t level_above(const auto& streams, const auto& tables) {
    std::size_t level = 0;
    for (const auto stream : streams)
      level = tables.contains(stream) ? level : std::max(level, facts_[stream].level + 1);
    return level;
  }

  /// Puts the inputs of each table above those of the streams that are joined with it.
  expected<void> find_levels() {
    for (const auto& [index, node] : nodes_)
      facts_[index].level = node->is_table ? 1 : 0;
    for (bool has_risen = true; std::exchange(has_risen, false);) {
      for (const auto& [index, join] : nodes_) {
        if (join->role != node_role::table_join)
          continue;
        const auto& streams = facts_[index].sources;
        const auto& tables = facts_[join->linked].sources;
        const auto level = level_above(streams, tables);
        if (level > nodes_.size())
          return fail(errc::invalid_option,
                      "the inputs of the join '" + join->name +
                          "' are each joined with a table of the other, so neither "
                          "can go first; join them as two streams, or merge them into one per_key");
        for (const auto table : tables)
          if (!streams.contains(table) && facts_[table].level < level)
            has_risen = (facts_[table].level = level) > 0;
      }
    }
    return {};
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
      if ((node.role == node_role::table ? is_joined && !passes_quiet_inputs(graph_->options) : may_be_late(edges)) &&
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
    std::map<std::uint32_t, event_time> ahead; // By stage: how far a record's time can be ahead of its clock.
    for (const auto& [index, node] : nodes_) {
      if (hosts_.at(index) != host || !is_entry(*node))
        continue;
      auto& input = group.inputs.emplace_back(
          group_input{node->topic, index, node->is_table, node->max_delay, facts_[index].checks_keys});
      input.checks_encoded_keys = facts_[index].checks_encoded_keys;
      ahead[index] = node->max_delay;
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
        ahead[index] = sender.ahead + writer.lag;
      }
    }
    std::ranges::sort(group.inputs, [this](const group_input& left, const group_input& right) {
      return std::tie(facts_[right.stage].level, left.topic) < std::tie(facts_[left.stage].level, right.topic);
    });
    // Each level's clocks are lowered by as much as those below it can be ahead, or a record would miss the updates
    // just before it.
    event_time below = 0;
    event_time most = 0;
    for (std::size_t level = 0; auto& input : std::views::reverse(group.inputs)) {
      if (const auto own = facts_[input.stage].level; std::exchange(level, own) != own)
        below = most;
      input.delay += below;
      most = std::max(most, ahead[input.stage] + below);
    }
    groups_[host] = {group.lead(), most};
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
    event_time ahead = 0; ///< How far the time of a record can be ahead of the clock.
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
    for (const auto& [index, node] : nodes) {
      if (hosts.at(index) != host && node->schema.id != stage_id{})
        plan.other_stages[node->schema.id] = node->name;
      if (hosts.at(index) != host)
        continue;
      plan.kinds += graph.stages[index].shape.kind;
      if (auto& own = plan.stages.emplace_back(*node); own.role == node_role::rekey_writer)
        own.partitions = region.tasks.group_of(own.topic)->partitions;
    }
    graph.stages[host].shape.state = tasks;
    graph.timed_plans[host] = std::make_shared<const timed_plan>(std::move(plan));
  }
}

} // namespace weir::detail
