// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/consumer_base.hpp>
#include <weir/actors/timed_stages.hpp>
#include <weir/actors/worker_node.hpp>

namespace weir {

namespace testing {
class rig_base;
class timed_rig;
} // namespace testing

/// Describes a consistent region: stages whose state is checkpointed together with the offsets that produced it. Build
/// its graph from `input`, or with time from `stream_of` and `table_of`, and then give it to `spawn_region`.
class region {
public:
  /// Starts an empty graph. The options are checked by `spawn_region`.
  explicit region(region_options options = {}) { graph_->options = std::move(options); }

  /// The stream of the records that come from Kafka.
  template <class Key, class Value>
  [[nodiscard]] stream<Key, Value> input() const {
    static_assert(detail::has_codec<Key> && detail::has_codec<Value>,
                  "the type of the key or value has no codec; specialise weir::codec, or pass weir::codecs to input");
    detail::add_hooks<Key, Value>(graph_->hooks, detail::codec_use::reads);
    return {graph_, 0, nullptr};
  }

  /// The same, with codecs in place of those that follow from the types.
  template <class Key, class Value>
  [[nodiscard]] stream<Key, Value> input(codecs<Key, Value> overrides) const {
    if ((!detail::has_codec<Key> && !overrides.key) || (!detail::has_codec<Value> && !overrides.value))
      throw std::invalid_argument{
          "weir: the type of the key or value has no codec; specialise weir::codec, or pass one"};
    detail::add_hooks(graph_->hooks, detail::codec_use::reads, &overrides);
    return {graph_, 0,
            overrides.key || overrides.value ? std::make_shared<const codecs<Key, Value>>(std::move(overrides))
                                             : nullptr};
  }

  /// The records of a topic, with their event times. A region with such inputs takes its topics from them, and has no
  /// `input`.
  template <class Key, class Value>
  [[nodiscard]] timed_stream<Key, Value> stream_of(const std::string& topic,
                                                   const stream_options<Key, Value>& options = {}) const {
    return add_source(topic, options, false);
  }

  /// The values of a topic's keys, for joins and queries. It is read from its beginning, and stored under its name.
  template <class Key, class Value>
  // NOLINTNEXTLINE(modernize-use-nodiscard): queries can read it.
  table<Key, Value> table_of(const std::string& topic, const table_options<Key, Value>& options = {}) const {
    stage<detail::kept<Value>> about{topic, options.version};
    if (options.migrate)
      about.migrate = [migrate = options.migrate](std::uint32_t version, std::string_view bytes) {
        return migrate(version, bytes).map([](Value value) { return detail::kept<Value>{std::move(value)}; });
      };
    return add_source<Key, Value>(topic, {options.time, options.max_delay, options.max_ahead, options.codecs}, true)
        .to_table(about, options.history);
  }

private:
  template <class Key, class Value>
  [[nodiscard]] timed_stream<Key, Value> add_source(const std::string& topic, const stream_options<Key, Value>& options,
                                                    bool is_table) const {
    if constexpr (!detail::has_codec<Key> || !detail::has_codec<Value>)
      if ((!detail::has_codec<Key> && !options.codecs.key) || (!detail::has_codec<Value> && !options.codecs.value))
        throw std::invalid_argument{
            "weir: the type of the key or value has no codec; specialise weir::codec, or pass one"};
    auto node = timed_stream<Key, Value>::template node<detail::source_stage<Key, Value>>(options);
    node.topic = topic;
    node.is_table = is_table;
    node.has_key_decoder = static_cast<bool>(options.codecs.key);
    node.max_delay = options.max_delay.count();
    node.max_ahead = options.max_ahead.count();
    detail::codec_hooks hooks;
    detail::add_hooks(hooks, detail::codec_use::reads, &options.codecs);
    for (auto& next : hooks)
      graph_->hooks.emplace_back(std::move(next)).topic = topic;
    return timed_stream<Key, Value>{
        detail::timed_point{graph_, {}, detail::window_depth<Key>}.add_source(std::move(node))};
  }

  friend class region_consumer;
  friend class testing::rig_base;
  friend class testing::timed_rig;
  friend worker_node join_region(caf::actor_system&, const join_options&, const region&);

  std::shared_ptr<detail::region_graph> graph_ = std::make_shared<detail::region_graph>();
};

/// A consumer whose receivers are a region. It reads from the moment that it is spawned. `commit` takes a checkpoint,
/// and so does `stop`.
class region_consumer : public consumer_base {
public:
  /// See `spawn_region`.
  static expected<region_consumer> spawn(caf::actor_system& system, const consumer_options& options,
                                         const region& graph);

  /// Lets nodes join, to run the stages that are remote; see `publish` for the address. Returns the port.
  [[nodiscard]] expected<std::uint16_t> listen(const std::string& address) const;

  /// Reads state from the last complete checkpoint, on the calling thread. A long scan ends early, with a `resume`.
  [[nodiscard]] expected<state_reply> query(const state_query& wanted) const;

  /// Gets the state of one key of a `per_key` stage or a table by `query`, or nothing if there is none. `Key` is the
  /// type of the stage's keys. It fails for another type, if the keys' codec was passed to `input` or takes a
  /// `codec_context`, if the state is a map or list, or if several of the partitions have one for the key.
  template <class State, class Key>
  [[nodiscard]] expected<std::optional<State>> get(std::string stage, const Key& key,
                                                   partition_list partitions = {}) const {
    using key_type = std::conditional_t<std::is_convertible_v<Key, std::string>, std::string, Key>;
    state_query wanted{.stage = std::move(stage), .key = "", .partitions = std::move(partitions), .limit = 2};
    constexpr bool needs_context = requires(const key_type& value, std::string& out, const codec_context& context) {
      codec<key_type>::encode(value, out, context);
    };
    return check_key_type(wanted.stage, detail::describe_type<key_type>(), needs_context)
        .and_then([&] { return detail::encode_part(key_type(key), *wanted.key, {}); })
        .and_then([&] { return query(wanted); })
        .and_then([](const state_reply& reply) -> expected<std::optional<State>> {
          if (reply.states.empty())
            return std::nullopt;
          if (reply.states.size() > 1 || reply.states.front().element)
            return fail(errc::invalid_command, "the key has a map or list, or state in several partitions; use query");
          return detail::read_kept<State>(reply.states.front().bytes);
        });
  }

private:
  using consumer_base::notify; // A listener would come too late. An actor that is a stage hears of each change.

  region_consumer() = default;

  [[nodiscard]] expected<void> check_key_type(const std::string& stage, const std::string& type,
                                              bool needs_context) const;

  caf::actor node_registry_;
};

/// Opens the store, connects, and starts to read. It blocks until the store and Kafka have answered.
inline expected<region_consumer> spawn_region(caf::actor_system& system, const consumer_options& options,
                                              const region& graph) {
  return region_consumer::spawn(system, options, graph);
}

/// Runs remote stages for a `region_consumer` that listens on another node. `graph` has the same stages as there; its
/// options are not used.
worker_node join_region(caf::actor_system& system, const join_options& options, const region& graph);

} // namespace weir
