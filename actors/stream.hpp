// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/region_graph.hpp>
#include <weir/actors/detail/resequence_work.hpp>
#include <weir/actors/detail/stage_handler.hpp>
#include <weir/actors/detail/stage_work.hpp>
#include <weir/actors/detail/timed/deduction.hpp>

namespace weir {

class region;
template <class Key, class Value>
class timed_stream;

/// The records at one point of a region's graph. Each call adds a stage behind that point, so several calls fan out.
///
/// A handler takes a `const record<Key, Value>&`, then its `State&`, and then, if it wants to, an
/// `output<OutKey, OutValue>&`. It may return a `verdict` or an `expected<void>`. An exception, an error or a `retry`
/// resets the region. What it has changed before a `reject` is taken back. Each actor of a stage has a copy of the
/// handler.
template <class Key, class Value>
class stream {
  template <class Handler, class OutKey, class OutValue, class... State>
  using result_check =
      detail::stage_result_check<Handler, output<OutKey, OutValue>, const record<Key, Value>, State...>;

public:
  // NOLINTBEGIN(modernize-use-nodiscard): a stage may end a branch.

  /// Adds a stage with one state for each key of each partition. Records without a key share one. Here and in the next
  /// two calls, `State` may also be a `state_map` or a `state_list`.
  template <class State, class OutKey = Key, class OutValue = Value, class Handler>
  stream<OutKey, OutValue> per_key(stage<State> about, Handler handler,
                                   result_check<Handler, OutKey, OutValue, State> /*check*/ = {}) const {
    return add<detail::stage_scope::key, OutKey, OutValue>(std::move(about), std::move(handler));
  }

  /// Adds a stage with one state for each partition.
  template <class State, class OutKey = Key, class OutValue = Value, class Handler>
  stream<OutKey, OutValue> per_partition(stage<State> about, Handler handler,
                                         result_check<Handler, OutKey, OutValue, State> /*check*/ = {}) const {
    return add<detail::stage_scope::partition, OutKey, OutValue>(std::move(about), std::move(handler));
  }

  /// Adds a stage with one state for all partitions. It needs explicit assignment.
  template <class State, class OutKey = Key, class OutValue = Value, class Handler>
  stream<OutKey, OutValue> shared(stage<State> about, Handler handler,
                                  result_check<Handler, OutKey, OutValue, State> /*check*/ = {}) const {
    return add<detail::stage_scope::shared, OutKey, OutValue>(std::move(about), std::move(handler));
  }

  /// Adds a stage without state, so the handler takes none. Such a stage may come and go between runs.
  template <class OutKey = Key, class OutValue = Value, class Handler>
  stream<OutKey, OutValue> transform(stage<> about, Handler handler,
                                     result_check<Handler, OutKey, OutValue> /*check*/ = {}) const {
    return add<detail::stage_scope::none, OutKey, OutValue>(std::move(about), std::move(handler));
  }

  // NOLINTEND(modernize-use-nodiscard)

  /// Gives each record the value that `function(record)` returns, which may be in a `std::optional`.
  template <class NewValue = detail::deduced, class Function>
  [[nodiscard]] auto map(Function function) const {
    return transform<Key, detail::result_of<NewValue, Function, const record<Key, Value>&>>(
        unnamed("map"), [function](const record<Key, Value>& next, auto& out) mutable {
          out.emit(next.key, function(next), next.headers);
        });
  }

  /// Keeps the records for which `function(record)` is true.
  template <class Function>
  [[nodiscard]] stream filter(Function function) const {
    detail::require_predicate<Function, record<Key, Value>>();
    return transform(unnamed("filter"), [function](const record<Key, Value>& next, auto& out) mutable {
      if (function(next))
        out.emit(next.key, next.value, next.headers);
    });
  }

  /// Gives a record for each value of the range that `function(record)` returns.
  template <class NewValue = detail::deduced, class Function>
  [[nodiscard]] auto flat_map(Function function) const {
    return transform<Key, detail::element_of<NewValue, Function, const record<Key, Value>&>>(
        unnamed("flat_map"), [function](const record<Key, Value>& next, auto& out) mutable {
          for (const auto& value : function(next))
            out.emit(next.key, value, next.headers);
        });
  }

  /// Puts the records of all partitions into one order; see `resequencer` for the function. Each checkpoint flushes it.
  template <class Function>
  [[nodiscard]] stream resequence(std::string name, const resequence_options& options, Function function) const {
    if (std::ranges::count(codecs_, codecs_.front()) != std::ssize(codecs_))
      throw std::invalid_argument{
          "weir: a resequencer keeps the records' bytes, so all its inputs need the same codecs"};
    const auto rule = detail::make_sequence_rule<Key, Value>(std::move(function), codecs_.front());
    if (const auto valid = detail::check_resequencing(options, rule); !valid)
      graph_->soundness = fail(valid.error().code, "the stage '" + name + "': " + valid.error().message);
    graph_->stages.push_back(
        {{std::move(name), detail::stage_scope::none, stages_},
         detail::describe_types<Key, Value>() + " resequenced",
         detail::handler_stage{[options, rule] { return detail::make_resequence_work(options, rule); }}});
    return {graph_, graph_->stages.size() - 1, codecs_.front()};
  }

  /// Gives a stream with the records of both streams. The records of each keep their order.
  [[nodiscard]] stream merge(const stream& other) const {
    if (other.graph_ != graph_)
      throw std::invalid_argument{"weir: streams of two regions cannot be merged"};
    auto both = *this;
    both.stages_.insert(both.stages_.end(), other.stages_.begin(), other.stages_.end());
    both.codecs_.insert(both.codecs_.end(), other.codecs_.begin(), other.codecs_.end());
    return both;
  }

  /// Makes an actor of yours a stage. It handles `batch<Key, Value>` and the requests of region_hooks.hpp. `spawn` is
  /// called for each poller, and again after its actor has ended.
  void deliver_to(std::string name, std::function<caf::actor()> spawn) const {
    require_decoders(name);
    detail::actor_stage body{std::move(spawn), {}};
    for (const auto& overrides : codecs_)
      body.wrap.push_back(detail::as_typed(overrides));
    graph_->stages.push_back({{std::move(name), detail::stage_scope::actor, stages_}, {}, std::move(body)});
  }

  /// Makes a running actor a stage. If that actor ends, so does the region.
  void deliver_to(std::string name, const caf::actor& receiver) const {
    deliver_to(std::move(name), std::function<caf::actor()>{[receiver] { return receiver; }});
  }

  /// Writes the records to Kafka: exactly once or at least once, as the region's options say.
  void to_topic(const std::string& topic) const {
    detail::add_hooks(graph_->hooks, detail::codec_use::writes, codecs_.front().get());
    graph_->stages.push_back(
        {{"to " + topic, detail::stage_scope::none, stages_, 1, true}, {}, detail::topic_stage{topic}});
  }

private:
  friend class region;
  template <class, class>
  friend class stream;
  template <class, class>
  friend class timed_stream;

  stream(std::shared_ptr<detail::region_graph> graph, std::size_t from, detail::shared_codecs<Key, Value> overrides)
      : graph_{std::move(graph)}, stages_{static_cast<std::uint32_t>(from)}, codecs_{std::move(overrides)} {}

  [[nodiscard]] stage<> unnamed(const std::string& kind) const {
    return {kind + '.' + std::to_string(graph_->stages.size())};
  }

  template <detail::stage_scope Scope, class Output, class State, class Handler>
  static constexpr bool check_handler() {
    using input = record<Key, Value>;
    if constexpr (Scope == detail::stage_scope::none) {
      static_assert(detail::stage_handler<Handler, input, Output>,
                    "a transform's handler takes (const weir::record<Key, Value>&), with the types of its stream, and "
                    "may take weir::output<OutKey, OutValue>& too; name other output types as in "
                    "transform<OutKey, OutValue>");
      return detail::stage_handler<Handler, input, Output>;
    } else if constexpr (detail::stage_handler<Handler, input, Output, State>) {
      static_assert(detail::takes_state_by_reference<Handler, input, Output, State>,
                    "a stage's handler must take its state as State&; changes to a copy would never be stored");
      return detail::takes_state_by_reference<Handler, input, Output, State>;
    } else {
      static_assert(detail::stage_handler<Handler, input, Output, State>,
                    "a stage's handler takes (const weir::record<Key, Value>&, State&), with the types of its stream, "
                    "and may take weir::output<OutKey, OutValue>& too; name other output types as in "
                    "per_key<State, OutKey, OutValue>");
      return false;
    }
  }

  /// Only the region's input can have codecs as values, so a missing decoder shows only at run time.
  void require_decoders(const std::string& name) const {
    for (const auto& given : codecs_)
      if ((!detail::has_codec<Key> && !(given && given->key)) ||
          (!detail::has_codec<Value> && !(given && given->value)))
        graph_->soundness = fail(errc::invalid_option, "the stage '" + name + "' cannot decode its records " +
                                                           detail::describe_types<Key, Value>() +
                                                           "; give weir::codec a decode for these types");
  }

  template <detail::stage_scope Scope, class OutKey, class OutValue, class State, class Handler>
  [[nodiscard]] stream<OutKey, OutValue> add(stage<State> about, Handler handler) const {
    detail::handler_stage body{{}, about.blocks};
    if constexpr (check_handler<Scope, output<OutKey, OutValue>, State, Handler>()) { // One error is enough.
      if constexpr (Scope != detail::stage_scope::none) {
        // A missing inspect function then names the user's line.
        std::ignore = &detail::append_bytes<detail::stored_value<State>>;
        body.schema = detail::schema_of<Key>(about, Scope);
        if (std::ranges::any_of(codecs_, [](const auto& given) { return given && given->key; }))
          body.schema.key_codec.clear();
      }
      using work = detail::stage_work<Scope, State, Handler, Key, Value, OutKey, OutValue>;
      body.make = [schema = body.schema, handler = std::move(handler), inputs = codecs_,
                   allowance = std::make_shared<detail::copy_allowance::element_type>()] {
        return std::make_unique<work>(schema, handler, inputs, allowance);
      };
    }
    require_decoders(about.name);
    if (about.ttl)
      graph_->soundness =
          fail(errc::invalid_option,
               "the stage '" + about.name + "' has a ttl, which needs a clock; read its topic with stream_of");
    detail::add_hooks<OutKey, OutValue>(graph_->hooks, detail::codec_use::derives);
    graph_->stages.push_back(
        {{std::move(about.name), Scope, stages_, about.workers, false, false, about.is_remote},
         detail::describe_types<Key, Value>() + " to " + detail::describe_types<OutKey, OutValue>(),
         std::move(body)});
    return {graph_, graph_->stages.size() - 1, nullptr};
  }

  std::shared_ptr<detail::region_graph> graph_;
  std::vector<std::uint32_t> stages_;
  std::vector<detail::shared_codecs<Key, Value>> codecs_;
};

} // namespace weir
