// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/detail/timed/timed_point.hpp>

#include <weir/config/values.hpp>
#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

/// Passes the records of a region's tasks to stages without time.
class relay_work final : public task_work {
public:
  void handle(const packed_batch& batch, std::size_t /*input*/, answer<record_block> then) override {
    then(*batch.records);
  }
  void capture(const offset_map& /*offsets*/, answer<stage_states> then) override { then({}); }
  void restore(restoration /*given*/, answer<void> then) override { then({}); }
};

void refuse_stage(region_graph& graph, const std::string& name, const std::string& why) {
  if (graph.soundness)
    graph.soundness = fail(errc::invalid_option, printable("the stage '" + name + "' " + why));
}

/// Gives the milliseconds, or `min` if they are out of range.
event_time checked_duration(region_graph& graph, const std::string& stage, const char* what,
                            std::chrono::milliseconds value, event_time min = 0) {
  if (value.count() >= min && value <= longest_duration)
    return value.count();
  refuse_stage(graph, stage,
               fmt::format("has {} ms as its {}, which takes {} ms to {}", value.count(), what, min,
                           format_duration(longest_duration)));
  return min;
}

void require_same_graph(const timed_point& one, const timed_point& other) {
  if (one.graph != other.graph)
    throw std::invalid_argument{"weir: streams of two regions cannot be merged or joined"};
}

/// `kind` is empty for a stage without state.
timed_point add_node(const timed_point& from, const stage_wishes& about, const std::string& kind, timed_node node) {
  auto& graph = *from.graph;
  if (about.is_remote)
    refuse_stage(graph, about.name,
                 "has time, so it runs with the rest of its task; a remote stage can follow without_time()");
  if (about.ttl && kind != "timed key" && kind != "timed partition")
    refuse_stage(graph, about.name, "takes no ttl, which is for per_key and per_partition");
  if (about.ttl)
    checked_duration(graph, about.name, "ttl", *about.ttl, 1);
  node.inputs.insert(node.inputs.begin(), from.edges.begin(), from.edges.end());
  stage_shape shape{about.name, node.schema.scope, {}, about.workers, node.role == node_role::topic_writer};
  shape.kind = kind;
  graph.stages.push_back({std::move(shape), {}, std::move(node)});
  return {from.graph, {{static_cast<std::uint32_t>(graph.stages.size() - 1)}}, from.placed};
}

stage<> unnamed_stage(const region_graph& graph, const char* kind) {
  return {fmt::format("{}.{}", kind, graph.stages.size())};
}

} // namespace

timed_point timed_point::add_source(timed_node node) const {
  const auto name = "from " + node.topic;
  node.role = node_role::source;
  node.delay = result_delay::any;
  node.max_delay = checked_duration(*graph, name, "max_delay", std::chrono::milliseconds{node.max_delay});
  node.max_ahead = checked_duration(*graph, name, "max_ahead", std::chrono::milliseconds{node.max_ahead});
  auto added = add_function("input", std::move(node));
  added.is_raw = true;
  return added;
}

timed_point timed_point::add_function(const char* kind, timed_node node) const {
  return add_node(*this, unnamed_stage(*graph, kind), "", std::move(node));
}

timed_point timed_point::add_handler(const stage_wishes& about, timed_node node) const {
  const auto scope = node.schema.scope;
  node.is_keyed = scope == stage_scope::key;
  node.delay = result_delay::any; // A handler chooses the times of its results.
  const auto* kind = scope == stage_scope::key ? "timed key" : "timed partition";
  return add_node(*this, about, scope == stage_scope::none ? "" : kind, std::move(node));
}

timed_point timed_point::add_windows(const stage_wishes& about, const time_windows& windows, timed_node node) const {
  constexpr event_time max_overlap = 10'000;
  const auto size = checked_duration(*graph, about.name, "size", windows.size, 1);
  const auto hop = checked_duration(*graph, about.name, "hop", windows.hop, 1);
  const auto start = checked_duration(*graph, about.name, "offset", windows.start_offset,
                                      -std::chrono::milliseconds{longest_duration}.count());
  if (hop > size)
    refuse_stage(*graph, about.name, "has a hop that is longer than its windows, so some records would be in none");
  if (hop * max_overlap < size)
    refuse_stage(*graph, about.name, "would put each record into more than 10,000 windows; give it a longer hop");
  node.holds_back = checked_duration(*graph, about.name, "grace", windows.grace_period);
  node.is_keyed = true;
  node.delay = result_delay::none;
  node.late_ports = {{stream_kind::late, edges}};
  const auto kind =
      fmt::format("windows of {}ms every {}ms from {}ms with grace {}ms", size, hop, start, node.holds_back);
  return add_node(*this, about, kind, std::move(node));
}

timed_point timed_point::add_windows(const stage_wishes& about, const session_windows& windows, timed_node node) const {
  const auto gap = checked_duration(*graph, about.name, "gap", windows.gap);
  const auto grace = checked_duration(*graph, about.name, "grace", windows.grace_period);
  node.holds_back = gap + grace;
  node.is_keyed = true;
  node.delay = result_delay::none;
  node.late_ports = {{stream_kind::late, edges}};
  return add_node(*this, about, fmt::format("sessions with gap {}ms and grace {}ms", gap, grace), std::move(node));
}

timed_point timed_point::add_table(const stage_wishes& about, std::chrono::milliseconds history,
                                   timed_node node) const {
  checked_duration(*graph, about.name, "history", history);
  node.role = node_role::table;
  node.is_keyed = true;
  node.late_ports = {{stream_kind::late, edges}};
  return add_node(*this, about, "table", std::move(node));
}

timed_point timed_point::add_table_join(const stage_wishes& about, const timed_point& table, timed_node node) const {
  require_same_graph(*this, table);
  node.role = node_role::table_join;
  node.linked = table.edges.front().stage;
  node.is_keyed = true;
  node.late_ports = {{stream_kind::late, edges}};
  return add_node(*this, about, "", std::move(node));
}

timed_point timed_point::add_stream_join(const stage_wishes& about, const timed_point& other, const join_window& window,
                                         bool is_left, timed_node node) const {
  require_same_graph(*this, other);
  const auto before = checked_duration(*graph, about.name, "before", window.before);
  const auto after = checked_duration(*graph, about.name, "after", window.after);
  const auto grace = checked_duration(*graph, about.name, "grace", window.grace_period);
  node.holds_back = grace + (is_left ? after : 0);
  node.is_keyed = true;
  node.delay = result_delay::none;
  node.inputs = other.edges;
  node.late_ports = {{stream_kind::late, edges}, {stream_kind::other_late, other.edges}};
  auto added = add_node(*this, about,
                        fmt::format("{} join from {}ms before to {}ms after with grace {}ms",
                                    is_left ? "left" : "inner", before, after, grace),
                        std::move(node));
  added.placed = std::max(placed, other.placed);
  return added;
}

timed_point timed_point::add_rekey(const rekey_options& options, timed_node writer, timed_node reader) const {
  constexpr std::int32_t max_partitions = 10'000;
  if (options.partitions < 0 || options.partitions > max_partitions)
    refuse_stage(*graph, options.name, "takes up to 10,000 partitions");
  writer.role = node_role::rekey_writer;
  reader.role = node_role::rekey_reader;
  reader.partitions = options.partitions;
  reader.linked = add_node(*this, stage<>{options.name}, "", std::move(writer)).edges.front().stage;
  return timed_point{graph}.add_function("input", std::move(reader));
}

void timed_point::add_writer(const std::string& topic, bool has_encoders, timed_node node) const {
  const auto name = "to " + topic;
  if (!has_encoders && !is_raw)
    refuse_stage(*graph, name,
                 "cannot encode its records; give weir::codec an encode for the types of their keys and values");
  node.role = node_role::topic_writer;
  node.topic = topic;
  add_node(*this, stage<>{name}, "", std::move(node));
}

std::size_t timed_point::add_exit(timed_node node) const {
  node.role = node_role::exit;
  node.linked = static_cast<std::uint32_t>(graph->stages.size() + 1);
  const auto exit = add_function("exit", std::move(node)).edges.front().stage;
  graph->stages.push_back({{unnamed_stage(*graph, "without_time").name, stage_scope::none, {exit}},
                           {},
                           handler_stage{[] { return std::make_unique<relay_work>(); }}});
  return graph->stages.size() - 1;
}

timed_point timed_point::merged(const timed_point& other) const {
  require_same_graph(*this, other);
  timed_point both{graph, edges, std::max(placed, other.placed), is_raw && other.is_raw};
  for (const auto edge : other.edges) {
    if (std::ranges::count(edges, edge) > 0)
      refuse_stage(*graph, graph->stages[edge.stage].shape.name, "gives a stream that is merged with itself");
    both.edges.push_back(edge);
  }
  return both;
}

timed_point timed_point::port(stream_kind kind) const {
  return {graph, {{edges.front().stage, kind}}, placed};
}

timed_point timed_point::late_of(const timed_point& input, stream_kind kind) const {
  return {graph, port(kind).edges, input.placed, input.is_raw};
}

void timed_point::drop_late() const {
  std::get<timed_node>(graph->stages[edges.front().stage].body).drops_late = true;
}

} // namespace weir::detail
