// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/timed/deduction.hpp>
#include <weir/actors/detail/timed/entry_stages.hpp>
#include <weir/actors/detail/timed/handler_stages.hpp>
#include <weir/actors/detail/timed/map_stages.hpp>
#include <weir/actors/detail/timed/session_stage.hpp>
#include <weir/actors/detail/timed/stream_join_stage.hpp>
#include <weir/actors/detail/timed/table_join_stage.hpp>
#include <weir/actors/detail/timed/timed_point.hpp>
#include <weir/actors/stream.hpp>

namespace weir {

template <class Key, class Value>
class table;
template <class Key, class Value, class State>
class window_stream;
template <class Key, class Result, class Left, class Right>
class joined_stream;

/// The records at one point of a region with time; see `region::stream_of`. Each call adds a stage behind that point. A
/// record's `timestamp` is its event time.
///
/// Each task has a copy of each function. The types of a stage's results follow from its function, unless they are
/// named, as in `map<std::string>`. A function may give a key or value in a `std::optional`, which is empty for null.
template <class Key, class Value>
class timed_stream {
  using input = record<Key, Value>;

public:
  /// For Weir's own use.
  explicit timed_stream(detail::timed_point point) : point_{std::move(point)} {}

  /// Gives each record the value that `function(record)` returns.
  template <class NewValue = detail::deduced, class Function>
  [[nodiscard]] auto map(Function function) const {
    using result = detail::result_of<NewValue, Function, const input&>;
    return timed_stream<Key, result>{
        point_.add_function("map", node<detail::map_stage<Key, Value, result, Function>>(std::move(function)))};
  }

  /// Keeps the records for which `function(record)` is true.
  template <class Function>
  [[nodiscard]] timed_stream filter(Function function) const {
    detail::require_predicate<Function, input>();
    auto added = point_.add_function("filter", node<detail::filter_stage<Key, Value, Function>>(std::move(function)));
    added.is_raw = point_.is_raw;
    return timed_stream{std::move(added)};
  }

  /// Gives a record for each value of the range that `function(record)` returns.
  template <class NewValue = detail::deduced, class Function>
  [[nodiscard]] auto flat_map(Function function) const {
    using result = detail::element_of<NewValue, Function, const input&>;
    return timed_stream<Key, result>{point_.add_function(
        "flat_map", node<detail::flat_map_stage<Key, Value, result, Function>>(std::move(function)))};
  }

  /// Gives each record the key that `function(record)` returns, and leaves it in its task. A changed key stops the
  /// region at the next keyed stage, unless that follows `in_each_task`. Taking a window off a key is no change.
  template <class NewKey = detail::deduced, class Function>
  [[nodiscard]] auto key_by(Function function) const {
    using result = detail::result_of<NewKey, Function, const input&>;
    return timed_stream<result, Value>{point_.add_function(
        "key_by", node<detail::key_by_stage<Key, Value, result, Function>>(std::move(function), point_.placed))};
  }

  /// Lets the keyed stages that follow take changed keys. Each task then has a state of its own for a key, so their
  /// results are partial ones, to be combined behind a `rekey`.
  [[nodiscard]] timed_stream in_each_task() const {
    auto made = node<detail::per_task_stage<Key, Value>>();
    made.role = detail::node_role::per_task;
    auto added = point_.add_function("in_each_task", std::move(made));
    added.is_raw = point_.is_raw;
    added.placed = detail::window_depth<Key>;
    return timed_stream{std::move(added)};
  }

  /// Gives each record the key that `function(record)` returns, and moves it to the task of that key, through a topic
  /// that Weir makes and trims.
  template <class NewKey = detail::deduced, class Function>
  [[nodiscard]] auto rekey(const rekey_options& options, Function function) const {
    using result = detail::result_of<NewKey, Function, const input&>;
    auto added =
        point_.add_rekey(options, node<detail::rekey_writer_stage<Key, Value, result, Function>>(std::move(function)),
                         node<detail::rekey_reader_stage<result, Value>>());
    added.placed = detail::window_depth<result>;
    return timed_stream<result, Value>{std::move(added)};
  }

  /// Gives a stream with the records of both. Their inputs are then read by the same tasks, so a key has one state.
  [[nodiscard]] timed_stream merge(const timed_stream& other) const {
    return timed_stream{point_.merged(other.point_)};
  }

  // NOLINTBEGIN(modernize-use-nodiscard): a stage may end a branch.

  /// Adds a stage without state. Its handler takes the record, and then a `timed_output`.
  template <class OutKey = detail::deduced, class OutValue = detail::deduced, class Handler>
  auto transform(const stage<>& about, Handler handler) const {
    using types = detail::output_of<Handler, input, std::pair<Key, Value>>;
    using key = detail::named_or<OutKey, typename types::first_type>;
    using value = detail::named_or<OutValue, typename types::second_type>;
    static_assert(detail::stage_handler<Handler, input, timed_output<key, value>>,
                  "a transform's handler takes (const weir::record<Key, Value>&), and may take "
                  "weir::timed_output<OutKey, OutValue>& too");
    static_assert(!detail::stage_result_is_ignored<Handler, timed_output<key, value>, const input>,
                  "a handler returns nothing, a weir::verdict or a weir::expected");
    return timed_stream<key, value>{point_.add_handler(
        about, node<detail::transform_stage<Key, Value, key, value, Handler>>(std::move(handler), point_.placed))};
  }

  /// Adds a stage with one state for each key. Its handler takes the record, a `State&`, and then, if it wants to, a
  /// `timed_output`. `on_timer` takes a `const timer<Key>&` in place of the record. `State` may be a `state_map` or a
  /// `state_list`.
  template <class State, class OutKey = detail::deduced, class OutValue = detail::deduced, class Handler,
            class OnTimer = detail::no_timer_handler>
  auto per_key(const stage<State>& about, Handler handler, OnTimer on_timer = {}) const {
    return add_state<OutKey, OutValue>(about, detail::stage_scope::key, std::move(handler), std::move(on_timer));
  }

  /// The same, with one state for each task.
  template <class State, class OutKey = detail::deduced, class OutValue = detail::deduced, class Handler,
            class OnTimer = detail::no_timer_handler>
  auto per_partition(const stage<State>& about, Handler handler, OnTimer on_timer = {}) const {
    return add_state<OutKey, OutValue>(about, detail::stage_scope::partition, std::move(handler), std::move(on_timer));
  }

  /// Adds a stage with one state for each key and window. Its handler takes the record and a `State&`.
  template <class State, class Handler>
  window_stream<Key, Value, State> per_window(const stage<State>& about, const time_windows& windows,
                                              Handler handler) const {
    return add_windows<detail::window_stage<State, Key, Value, Handler>, Handler>(about, windows, std::move(handler));
  }

  /// The same for sessions. When a record joins two, `merge(State& earlier, const State& later)` makes one of their
  /// states. It may also return that state.
  template <class State, class Handler, class Merge>
  window_stream<Key, Value, State> per_window(const stage<State>& about, const session_windows& windows,
                                              Handler handler, Merge merge) const {
    using merged = std::remove_cvref_t<std::invoke_result_t<Merge&, State&, const State&>>;
    static_assert(std::is_same_v<merged, State> ||
                      (std::is_void_v<merged> && !requires(const State& later) { merge({}, later); }),
                  "a function that merges sessions takes the earlier state as State& and returns nothing, or returns "
                  "the merged State");
    return add_windows<detail::session_stage<State, Key, Value, Handler, Merge>, Handler>(
        about, windows, std::move(handler), std::move(merge));
  }

  /// Keeps the records' values as a table; see `table_options` for `history`.
  table<Key, Value> to_table(const stage<detail::kept<Value>>& about,
                             std::chrono::milliseconds history = std::chrono::hours{1}) const {
    auto made = node<detail::table_stage<Key, Value>>(history);
    made.schema = detail::schema_of<Key>(about, detail::stage_scope::key);
    return {point_.add_table(about, history, std::move(made)), point_};
  }

  // NOLINTEND(modernize-use-nodiscard)

  /// Gives `function(const Value&, const Other&)` for each record whose key has a value in the table at the record's
  /// time.
  template <class Result = detail::deduced, class Other, class Function>
  [[nodiscard]] auto join(const stage<>& about, const table<Key, Other>& other, Function function) const {
    return join_table<false, detail::result_of<Result, Function, const Value&, const Other&>>(about, other,
                                                                                              std::move(function));
  }

  /// Gives `function(const Value&, const Other*)` for each record. The pointer is null if the table has no value.
  template <class Result = detail::deduced, class Other, class Function>
  [[nodiscard]] auto left_join(const stage<>& about, const table<Key, Other>& other, Function function) const {
    return join_table<true, detail::result_of<Result, Function, const Value&, const Other*>>(about, other,
                                                                                             std::move(function));
  }

  /// Gives `function(const Value&, const Other&)` for each pair of records with the same key that `window` allows. The
  /// stage's state is a `std::variant` of the two types.
  template <class Result = detail::deduced, class Other, class Function>
  [[nodiscard]] auto join(const stage<std::type_identity_t<detail::joined_value<Value, Other>>>& about,
                          const timed_stream<Key, Other>& other, const join_window& window, Function function) const {
    return join_stream<false, detail::result_of<Result, Function, const Value&, const Other&>>(about, other, window,
                                                                                               std::move(function));
  }

  /// The same with `function(const Value&, const Other*)`. A record that has found no match when its window has passed
  /// is given a null pointer.
  template <class Result = detail::deduced, class Other, class Function>
  [[nodiscard]] auto left_join(const stage<std::type_identity_t<detail::joined_value<Value, Other>>>& about,
                               const timed_stream<Key, Other>& other, const join_window& window,
                               Function function) const {
    return join_stream<true, detail::result_of<Result, Function, const Value&, const Other*>>(about, other, window,
                                                                                              std::move(function));
  }

  /// Writes the records to Kafka: exactly once or at least once, as the region's options say.
  void to_topic(const std::string& topic) const {
    if (!point_.is_raw)
      detail::add_hooks<Key, Value>(point_.graph->hooks, detail::codec_use::writes);
    point_.add_writer(topic, detail::has_encoder<Key> && detail::has_encoder<Value>,
                      node<detail::writer_stage<Key, Value>>());
  }

  /// Gives the records to stages without time, such as your own actor, or a remote stage. Those cannot make dead
  /// letters.
  [[nodiscard]] stream<Key, Value> without_time() const {
    static_assert(detail::has_encoder<Key> && detail::has_encoder<Value>,
                  "give weir::codec an encode for the type of the key and the value");
    detail::add_hooks<Key, Value>(point_.graph->hooks, detail::codec_use::derives);
    return {point_.graph, point_.add_exit(node<detail::writer_stage<Key, Value>>()), nullptr};
  }

protected:
  /// For Weir's own use.
  [[nodiscard]] const detail::timed_point& point() const { return point_; }

private:
  template <class, class>
  friend class timed_stream;
  friend class region;

  template <class Stage, class... Parts>
  static detail::timed_node node(Parts... parts) {
    return {[... parts = std::move(parts)](detail::stage_context& context) {
      return std::make_unique<Stage>(context, parts...);
    }};
  }

  template <class OutKey, class OutValue, class State, class Handler, class OnTimer>
  [[nodiscard]] auto add_state(const stage<State>& about, detail::stage_scope scope, Handler handler,
                               OnTimer on_timer) const {
    constexpr bool has_timers = !std::is_same_v<OnTimer, detail::no_timer_handler>;
    using by_record = detail::output_of<Handler, input, std::pair<Key, Value>, State>;
    using types = detail::output_of<OnTimer, timer<Key>, by_record, State>;
    using key = detail::named_or<OutKey, typename types::first_type>;
    using value = detail::named_or<OutValue, typename types::second_type>;
    check_handler<Handler, input, timed_output<key, value>, State>();
    if constexpr (has_timers)
      check_handler<OnTimer, timer<Key>, timed_output<key, value>, State>();
    auto made = node<detail::state_stage<State, Key, Value, key, value, Handler, OnTimer>>(
        detail::state_stage_parts<Handler, OnTimer>{std::move(handler), std::move(on_timer), about.ttl,
                                                    about.ttl_in_wall_time, point_.placed});
    made.schema = detail::schema_of<Key>(about, scope);
    return timed_stream<key, value>{point_.add_handler(about, std::move(made))};
  }

  template <class Handler, class Cause, class Output, class State>
  static void check_handler() {
    static_assert(
        detail::stage_handler<Handler, Cause, Output, State>,
        "a handler takes (const weir::record<Key, Value>&, State&), and a timer's handler (const weir::timer<Key>&, "
        "State&); in per_key and per_partition, both may take the same weir::timed_output<OutKey, OutValue>& too");
    static_assert(detail::takes_state_by_reference<Handler, Cause, Output, State>,
                  "a stage's handler must take its state as State&; changes to a copy would never be stored");
    static_assert(!detail::stage_result_is_ignored<Handler, Output, const Cause, State>,
                  "a handler changes its State&, and returns nothing, a weir::verdict or a weir::expected");
  }

  template <class Stage, class Handler, class State, class Windows, class... Functions>
  [[nodiscard]] window_stream<Key, Value, State> add_windows(const stage<State>& about, const Windows& windows,
                                                             Functions... functions) const {
    static_assert(detail::state_traits<State>::kind == detail::state_kind::value,
                  "a window's state is its result, so it cannot be a state_map or a state_list");
    check_handler<Handler, input, std::monostate, State>();
    auto made = node<Stage>(windows, std::move(functions)..., std::make_shared<detail::copy_allowance::element_type>());
    made.schema = detail::element_schema_of<Key>(about);
    return {point_.add_windows(about, windows, std::move(made)), point_};
  }

  template <bool IsLeft, class Result, class Other, class Function>
  [[nodiscard]] joined_stream<Key, Result, Value, void> join_table(const stage<>& about, const table<Key, Other>& other,
                                                                   Function function) const {
    auto made = node<detail::table_join_stage<IsLeft, Key, Value, Other, Result, Function>>(std::move(function));
    return {point_.add_table_join(about, other.stage_, std::move(made)), point_, {}};
  }

  template <bool IsLeft, class Result, class State, class Other, class Function>
  [[nodiscard]] joined_stream<Key, Result, Value, Other>
  join_stream(const stage<State>& about, const timed_stream<Key, Other>& other, const join_window& window,
              Function function) const {
    auto made =
        node<detail::stream_join_stage<IsLeft, Key, Value, Other, Result, Function>>(window, std::move(function));
    made.schema = detail::element_schema_of<Key>(about);
    return {point_.add_stream_join(about, other.point_, window, IsLeft, std::move(made)), point_, other.point_};
  }

  detail::timed_point point_;
};

} // namespace weir
