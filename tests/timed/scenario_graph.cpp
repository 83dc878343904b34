// SPDX-License-Identifier: Apache-2.0
#include "timed/scenario_graph.hpp"

#include "timed/handlers.hpp"

#include <weir/actors/timed_stages.hpp>

namespace weir::test::timed {

namespace {

using std::chrono::milliseconds;
using text_stream = timed_stream<std::string, std::string>;
using text_record = record<std::string, std::string>;
using text_output = timed_output<std::string, std::string>;

std::int64_t count_of(timestamp time) {
  return time.time_since_epoch().count();
}

std::int64_t time_of_record(const text_record& next) {
  return count_of(next.timestamp.value_or(timestamp::min()));
}

void carry_out(const handlers::actions& wanted, const text& key, text_output& out) {
  if (wanted.emit)
    out.emit(key, wanted.emit);
  for (const auto at : wanted.cancel)
    out.cancel_timer(timestamp{milliseconds{at}});
  for (const auto at : wanted.set)
    out.set_timer(timestamp{milliseconds{at}});
  if (wanted.forgets)
    out.forget_state();
}

class scenario_builder {
public:
  scenario_builder(const region& graph, const scenario& plan, std::string suffix, std::uint32_t workers)
      : graph_{graph}, plan_{plan}, suffix_{std::move(suffix)}, workers_{workers} {}

  outcome_topics build() {
    auto current = read(plan_.stream);
    for (; index_ < plan_.stages.size(); ++index_)
      current = add_stage(current, plan_.stages[index_]);
    write(current, "out");
    return topics_;
  }

private:
  [[nodiscard]] time_of<std::string> time_option() const {
    if (!plan_.has_time_in_values)
      return {};
    return [](const std::string& value) { return std::stoll(value.substr(value.find('/') + 1)); };
  }

  [[nodiscard]] text_stream read(const topic_log& log) const {
    return graph_.stream_of<std::string, std::string>(
        log.name + suffix_, {.time = time_option(), .max_delay = milliseconds{log.max_delay}});
  }

  /// The time goes into the value, because Kafka's timestamp cannot be below 0.
  void write(const text_stream& records, const std::string& sequence) {
    auto topic = sequence + suffix_;
    std::ranges::replace(topic, ' ', '-');
    topics_[topic] = sequence;
    records
        .transform({"to-" + topic},
                   [](const text_record& next, text_output& out) {
                     out.emit(next.key.value_or('_' + std::to_string(next.partition)),
                              shown(next.value) + '@' + std::to_string(time_of_record(next)));
                   })
        .to_topic(topic);
  }

  void write_late(const text_stream& records, const std::string& side = "") {
    write(records, "late " + side + std::to_string(index_));
  }

  [[nodiscard]] std::string name() const { return "stage-" + std::to_string(index_) + suffix_; }

  text_stream add_stage(const text_stream& in, const stage_plan& next) {
    switch (next.kind) {
      case stage_kind::map:
        return in.map([](const text_record& given) { return handlers::mapped(given.value); });
      case stage_kind::filter:
        return in.filter([](const text_record& given) { return handlers::passes(given.value); });
      case stage_kind::flat_map:
        return in.flat_map([](const text_record& given) { return handlers::copies(given.value); });
      case stage_kind::windows:
      case stage_kind::sessions:
        return add_windows(in, next);
      case stage_kind::table_join:
        return add_table_join(in, next);
      case stage_kind::stream_join:
        return add_stream_join(in, next);
      case stage_kind::merge:
        return in.merge(read(next.other));
      case stage_kind::timers:
        return add_timers(in, next);
      case stage_kind::rekey:
        break;
    }
    return in.rekey({name(), static_cast<std::int32_t>(next.first)},
                    [](const text_record& given) { return handlers::new_key(given.value); });
  }

  text_stream add_windows(const text_stream& in, const stage_plan& next) {
    using result = record<windowed<std::string>, std::string>;
    const auto add = [](const text_record& given, std::string& state) { handlers::add(state, given.value); };
    const stage<std::string> about{.name = name(), .workers = workers_};
    const milliseconds first{next.first};
    const milliseconds grace{next.grace};
    const auto windows =
        next.kind == stage_kind::sessions
            ? in.per_window<std::string>(about, session(first).grace(grace), add, handlers::merge)
            : in.per_window<std::string>(
                  about, hopping(first, milliseconds{next.second}).grace(grace).offset(milliseconds{next.offset}), add);
    write_late(windows.late());
    return (next.is_variant ? windows.updates() : windows.results())
        .map([](const result& given) {
          const auto key = given.key.value_or(windowed<std::string>{});
          return handlers::window_text(count_of(key.start), count_of(key.end), given.value);
        })
        .key_by([](const result& given) { return given.key ? given.key->key : text{}; });
  }

  static std::string join_inner(const std::string& left, const std::string& right) {
    return handlers::joined(left, right);
  }

  static std::string join_left(const std::string& left, const std::string* right) {
    return handlers::joined(left, right ? text{*right} : text{});
  }

  text_stream add_table_join(const text_stream& in, const stage_plan& next) {
    const auto rows = graph_.table_of<std::string, std::string>(
        next.other.name + suffix_,
        {.time = time_option(), .max_delay = milliseconds{next.other.max_delay}, .history = milliseconds{next.grace}});
    const stage<> about{.name = name(), .workers = workers_};
    const auto joined = next.is_variant ? in.left_join(about, rows, &join_left) : in.join(about, rows, &join_inner);
    write_late(joined.late());
    write_late(rows.late(), "other ");
    return static_cast<const text_stream&>(joined);
  }

  text_stream add_stream_join(const text_stream& in, const stage_plan& next) {
    const auto window = within(milliseconds{next.first}, milliseconds{next.second}).grace(milliseconds{next.grace});
    const auto other = read(next.other);
    const auto joined = next.is_variant ? in.left_join({.name = name(), .workers = workers_}, other, window, &join_left)
                                        : in.join({.name = name(), .workers = workers_}, other, window, &join_inner);
    write_late(joined.late());
    write_late(joined.other_late(), "other ");
    return static_cast<const text_stream&>(joined);
  }

  [[nodiscard]] text_stream add_timers(const text_stream& in, const stage_plan& next) const {
    stage<std::string> about{.name = name(), .workers = workers_};
    if (next.first != 0)
      about.ttl = milliseconds{next.first};
    return in.per_key<std::string>(
        about,
        [](const text_record& given, std::string& state, text_output& out) {
          carry_out(handlers::on_record({given.key, time_of_record(given), given.value}, state), given.key, out);
        },
        [](const timer<std::string>& due, std::string& state, text_output& out) {
          carry_out(handlers::on_timer(count_of(due.at), state), due.key, out);
        });
  }

  const region& graph_;
  const scenario& plan_;
  std::string suffix_;
  std::uint32_t workers_;
  std::size_t index_ = 0;
  outcome_topics topics_;
};

} // namespace

outcome_topics add_scenario(const region& graph, const scenario& plan, const std::string& suffix,
                            std::uint32_t workers) {
  return scenario_builder{graph, plan, suffix, workers}.build();
}

} // namespace weir::test::timed
