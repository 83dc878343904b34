// SPDX-License-Identifier: Apache-2.0
// Regions with time that are refused at their start.
#include "text_rig.hpp"

using namespace weir;
using namespace weir::test;

namespace {

using graph_builder = std::function<void(const region&)>;

text refusal_of_built(const graph_builder& build, region_options options = {},
                      dead_letters letters = dead_letters::to_topic) {
  const region graph{std::move(options)};
  build(graph);
  return refusal_of(graph, {}, letters);
}

joined_stream<text, text, text, text> join_two(const region& graph, const join_window& window = within(1ms, 1ms)) {
  const auto left = texts(graph, "left");
  return left.join({"join"}, texts(graph, "right"), window, pair_up);
}

} // namespace

BOOST_AUTO_TEST_SUITE(timed_refusals)

BOOST_AUTO_TEST_CASE(inputs_that_meet_with_unequal_partition_counts_are_refused_by_name) {
  const region graph;
  join_two(graph);
  BOOST_TEST(contains(refusal_of(graph, {.partitions = 2, .partitions_of = {{"right", 3}}}),
                      "the topic left has 2 partition(s), and the topic right has 3"));
  const region rekeyed;
  texts(rekeyed).rekey({"move", 4}, own_key).merge(texts(rekeyed, "other")).to_topic("out");
  BOOST_TEST(contains(refusal_of(rekeyed), "the topic other has 1 partition(s), and the rekey that writes rig-move-"));
}

BOOST_AUTO_TEST_CASE(a_stage_that_can_get_late_records_needs_a_place_for_them) {
  const auto refusal = [](const graph_builder& build, quiet_rule rule = keep_waiting) {
    return refusal_of_built(build, {.when_quiet = rule}, dead_letters::nowhere);
  };
  const auto wants = [](const text& stage, const text& port = "late") {
    return "weir::testing: the stage '" + stage + "' can get late records, and has no place for them; connect its " +
           port + "(), or give a dead_letter_topic, or call its drop_late()";
  };
  const auto join_table = [](const region& graph) {
    const auto values = graph.table_of<text, text>("table");
    return texts(graph).join({"join"}, values, pair_up);
  };
  BOOST_TEST(refusal([](auto& graph) { collect(texts(graph), tumbling(1s)); }) == wants("windows"));
  BOOST_TEST(refusal([](auto& graph) { std::ignore = collect(texts(graph), session(1s)).late(); }) == wants("windows"));
  BOOST_TEST(refusal([](auto& graph) { join_two(graph).other_late().to_topic("late"); }) == wants("join"));
  BOOST_TEST(refusal([](auto& graph) { join_two(graph).late().to_topic("late"); }) == wants("join", "other_late"));
  BOOST_TEST(refusal([&](auto& graph) { join_table(graph).drop_late(); }) == wants("table"));
  BOOST_TEST(refusal(join_table, go_on_after(1s)) == wants("join"));
  BOOST_TEST(refusal([](auto& graph) { join_two(graph).drop_late(); }) == "nothing was thrown");
  BOOST_TEST(refusal([&](auto& graph) { join_table(graph).drop_late(); }, go_on_after(1s)) == "nothing was thrown");
}

BOOST_AUTO_TEST_CASE(a_table_is_refused_until_when_quiet_is_chosen) {
  const auto reason = refusal_of_built([](const region& graph) { graph.table_of<text, text>("prices"); });
  BOOST_TEST(contains(reason, "the table 'prices' holds its tasks back"));
  BOOST_TEST(contains(reason, "set the option when_quiet"));
}

BOOST_AUTO_TEST_CASE(rekeyed_records_cannot_meet_others_of_their_own_tasks_unless_those_are_rekeyed_too) {
  const auto merging = [](bool rekeys_both) {
    return [rekeys_both](const region& graph) {
      const auto input = texts(graph);
      const auto moved = input.rekey("move", own_key);
      moved.merge(rekeys_both ? input.rekey("too", value_as_key) : input).to_topic("out");
    };
  };
  BOOST_TEST(contains(refusal_of_built(merging(false)), "the records of the rekey 'move' meet others of the tasks"));
  BOOST_TEST(refusal_of_built(merging(true)) == "nothing was thrown");
}

BOOST_AUTO_TEST_CASE(a_rekey_needs_exactly_once_and_cannot_rebuild) {
  const auto build = [](const region& graph) { texts(graph).rekey("move", own_key).to_topic("out"); };
  BOOST_TEST(contains(refusal_of_built(build, {.exactly_once = false}), "a rekey needs exactly_once"));
  BOOST_TEST(contains(refusal_of_built(build, {.rebuild = true}), "a region with a rekey cannot rebuild"));
}

BOOST_AUTO_TEST_CASE(an_option_out_of_its_range_is_refused_with_its_stage_and_value) {
  constexpr std::chrono::milliseconds too_long = longest_duration + 1ms;
  const auto windows = [](auto sizes) { return [sizes](const region& graph) { collect(texts(graph), sizes); }; };
  const auto join = [](join_window window) { return [window](const region& graph) { join_two(graph, window); }; };
  const std::vector<std::pair<graph_builder, text>> cases{
      {windows(tumbling(0ms)), "the stage 'windows' has 0 ms as its size, which takes 1 ms to "},
      {windows(tumbling(too_long)), "ms as its size"},
      {windows(tumbling(std::chrono::milliseconds::max())), "ms as its size"},
      {windows(hopping(10ms, 0ms)), "has 0 ms as its hop"},
      {windows(hopping(10ms, 11ms)), "has a hop that is longer than its windows"},
      {windows(hopping(10'001ms, 1ms)), "more than 10,000 windows"},
      {windows(hopping(10'000ms, 1ms)), "nothing was thrown"},
      {windows(tumbling(1s).grace(-1ms)), "has -1 ms as its grace"},
      {windows(tumbling(1s).offset(-too_long)), "ms as its offset"},
      {windows(session(-1ms)), "has -1 ms as its gap"},
      {windows(session(1s).grace(too_long)), "ms as its grace"},
      {join(within(-1ms, 1ms)), "the stage 'join' has -1 ms as its before"},
      {join(within(1ms, too_long)), "ms as its after"},
      {join(within(1ms, 1ms).grace(-1ms)), "has -1 ms as its grace"},
      {[](auto& graph) { texts(graph, "in", {.max_delay = -1ms}); }, "'from in' has -1 ms as its max_delay"},
      {[](auto& graph) { texts(graph, "in", {.max_ahead = -1ms}); }, "'from in' has -1 ms as its max_ahead"},
      {[](auto& graph) { texts(graph).to_table({"table"}, -1ms); }, "'table' has -1 ms as its history"},
      {[](auto& graph) { obey(texts(graph), {.name = "words", .ttl = 0ms}); }, "'words' has 0 ms as its ttl"},
      {[](auto& graph) { obey(texts(graph), {.name = "words", .workers = 0}); }, "must have 1 to 1000 workers"},
      {[](auto& graph) { std::ignore = texts(graph).rekey({"move", 10'001}, own_key); }, "up to 10,000 partitions"},
      {[](auto& graph) { std::ignore = texts(graph).rekey({"move", -1}, own_key); }, "up to 10,000 partitions"},
      {[](auto& graph) { std::ignore = texts(graph).rekey("a b", own_key); }, "a stage's name"}};
  for (const auto& [build, part] : cases)
    BOOST_TEST(contains(refusal_of_built(build), part));
  BOOST_TEST(contains(refusal_of_built(windows(tumbling(1s)), {.when_quiet = go_on_after(-1ms)}), "when_quiet"));
}

BOOST_AUTO_TEST_CASE(a_graph_that_cannot_work_is_refused_with_the_way_on) {
  const std::vector<std::pair<graph_builder, text>> cases{
      {[](auto& graph) { texts(graph).without_time().template per_key<text>({.name = "a", .ttl = 1s}, append_value); },
       "the stage 'a' has a ttl, which needs a clock"},
      {[](auto& graph) { collect(texts(graph), tumbling(1s), {.name = "a", .ttl = 1s}); }, "'a' takes no ttl"},
      {[](auto& graph) { obey(texts(graph), {.name = "a", .is_remote = true}); }, "can follow without_time()"},
      {[](auto& graph) { obey(obey(texts(graph))); }, "the stage 'words' is there twice"},
      {[](auto& graph) { texts(graph).merge(texts(graph)).to_topic("out"); }, "reads the topic 'in' twice"},
      {[](auto& graph) {
         const auto input = texts(graph);
         input.merge(input).to_topic("out");
       },
       "is merged with itself"},
      {[](const region& graph) {
         texts(graph).to_topic("out");
         graph.input<text, text>().to_topic("out");
       },
       "follows input, but the region has time"},
      {[](const region& graph) { graph.input<text, text>().to_topic("out"); }, "has no stream_of or table_of"},
      {[](auto& graph) { texts(graph).without_time().deliver_to("mine", [] { return caf::actor{}; }); },
       "a timed_rig has no actor system for the stage 'mine'"}};
  for (const auto& [build, part] : cases)
    BOOST_TEST(contains(refusal_of_built(build), part));
}

BOOST_AUTO_TEST_CASE(streams_of_two_regions_cannot_meet) {
  const auto one = texts(region{});
  const auto other = texts(region{});
  BOOST_CHECK_THROW(std::ignore = one.merge(other), std::invalid_argument);
  BOOST_CHECK_THROW(std::ignore = one.join({"join"}, other, within(1ms, 1ms), pair_up), std::invalid_argument);
  BOOST_CHECK_THROW(std::ignore = one.join({"join"}, other.to_table({"table"}), pair_up), std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(a_timer_without_a_handler_stops_the_region) {
  const region graph;
  texts(graph).per_key<text>({"words"}, obey_words);
  text_rig rig{graph};
  BOOST_TEST(contains(error_of([&] { rig.put("in", "a=set:5@1"); }),
                      "the stage 'words' sets or cancels a timer, but has no timer handler"));
}

BOOST_AUTO_TEST_CASE(the_rig_refuses_counts_out_of_range_and_topics_that_it_does_not_have) {
  const region graph;
  texts(graph).to_topic("out");
  BOOST_TEST(contains(refusal_of(graph, {.partitions = 0}), "1 to 1000 partitions"));
  BOOST_TEST(contains(refusal_of(graph, {.members = 0}), "1 to 100 members"));
  text_rig rig{graph};
  BOOST_TEST(contains(error_of([&] { rig.add("inn", "a=x@1"); }), "neither reads nor writes inn[0]"));
  BOOST_TEST(contains(error_of([&] { rig.add("in", "a=x@1/1"); }), "neither reads nor writes in[1]"));
  BOOST_TEST(contains(error_of([&] { rig.news("outt"); }), "nothing of this rig writes to 'outt'"));
}

BOOST_AUTO_TEST_CASE(two_inputs_cannot_each_be_joined_with_a_table_of_the_other) {
  const region graph{{.when_quiet = keep_waiting}};
  const auto a = texts(graph, "a");
  const auto b = texts(graph, "b");
  std::ignore = a.join({"one"}, b.to_table({"of-b"}), pair_up);
  std::ignore = b.join({"two"}, a.to_table({"of-a"}), pair_up);
  BOOST_TEST(contains(refusal_of(graph), "are each joined with a table of the other"));
}

BOOST_AUTO_TEST_SUITE_END()
