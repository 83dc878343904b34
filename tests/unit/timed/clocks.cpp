// SPDX-License-Identifier: Apache-2.0
// The times of records, the merge of inputs, and the watermark.
#include "text_rig.hpp"

using namespace weir;
using namespace weir::test;

namespace {

std::optional<std::int64_t> time_in_value(const text& value) {
  return value == "none" ? std::nullopt : std::optional<std::int64_t>{std::stoll(value)};
}

region times_from_values(std::chrono::milliseconds max_ahead = 1h) {
  const region graph;
  texts(graph, "in", {.time = time_in_value, .max_ahead = max_ahead}).to_topic("out");
  return graph;
}

} // namespace

BOOST_AUTO_TEST_SUITE(timed_clocks)

BOOST_AUTO_TEST_CASE(a_time_comes_from_the_value_or_without_one_from_kafka) {
  text_rig rig{times_from_values()};
  rig.put("in", "a=5@100, a=null@7");
  BOOST_TEST(rig.news() == "a=5@5, a=null@7");
  BOOST_TEST(rig.watermark() == 7);
}

BOOST_AUTO_TEST_CASE(no_record_is_written_with_a_time_later_than_the_present) {
  text_rig rig{times_from_values()};
  rig.put("in", "a=10000500@10000000");
  BOOST_TEST(rig.news() == "a=10000500@10000000");
  BOOST_TEST(rig.watermark() == 10'000'500);
}

BOOST_AUTO_TEST_CASE(a_missing_or_absurd_time_is_set_aside_and_moves_no_clock_whatever_on_malformed_says) {
  const std::vector<std::pair<text, text>> cases{
      {"a=none@20", "it has no time"},
      {"a=-62135596800001@20", "is outside the years 1 to 9999"},
      {"a=253402300800000@20", "is outside the years 1 to 9999"},
      {"a=9223372036854775807@20", "is outside the years 1 to 9999"},
      {"a=-9223372036854775808@20", "is outside the years 1 to 9999"},
      {"a=121@20", "more than max_ahead past its timestamp, 1970-01-01T00:00:00.020Z"},
      {"a=10000101@10000101", "more than max_ahead past the wall clock"},
      {"null=null@10000101", "more than max_ahead past the wall clock"}};
  with_seeds(times_from_values(100ms), {.consumer = {.on_malformed = on_malformed::drop}}, [&](text_rig& rig) {
    rig.add("in", "a=5@5");
    for (const auto& next : cases)
      rig.add("in", next.first);
    rig.settle();
    BOOST_TEST(rig.watermark() == 5);
    for (std::size_t index = 0; index < cases.size(); ++index)
      BOOST_TEST(contains(rig.letter_headers(index), cases[index].second));
    rig.put("in", "a=120@20");
    BOOST_TEST(rig.news() == "a=5@5, a=120@120");
    BOOST_TEST((rig.written<text, text>("dead").size() == cases.size()));
  });
}

BOOST_AUTO_TEST_CASE(without_a_dead_letter_topic_a_missing_time_stops_the_region_and_names_the_record) {
  text_rig rig{times_from_values(), {.consumer = {.on_malformed = on_malformed::drop}}, dead_letters::nowhere};
  rig.put("in", "a=5@5");
  const auto reason = error_of([&] { rig.put("in", "a=none@6, a=7@7"); });
  for (const auto* part : {"it has no time", "offset 1 ", "in[0]", "dead_letter_topic"})
    BOOST_TEST(contains(reason, part));
  const region mended;
  texts(mended).to_topic("out");
  rig.restart(mended);
  BOOST_TEST(rig.news() == "a=5@5, a=none@6, a=7@7");
}

BOOST_AUTO_TEST_CASE(the_watermark_trails_the_highest_time_by_max_delay_and_never_falls) {
  const auto delayed_by = [](std::chrono::milliseconds max_delay) {
    const region graph;
    obey(texts(graph, "in", {.max_delay = max_delay})).to_topic("out");
    return graph;
  };
  with_seeds(delayed_by(10ms), {}, [&](text_rig& rig) {
    rig.put("in", "a=clock@50, a=clock@20, a=clock@51");
    BOOST_TEST(rig.news() == "a=40@50, a=40@20, a=41@51");
    rig.restart(delayed_by(100ms));
    rig.put("in", "a=clock@60, a=clock@150");
    BOOST_TEST(rig.news() == "a=41@60, a=50@150");
  });
}

BOOST_AUTO_TEST_CASE(a_heartbeat_moves_the_clock_and_reaches_no_stage) {
  text_rig rig{times_from_values()};
  rig.settle();
  BOOST_TEST(!rig.status().tasks.at(0).watermark);
  rig.put("in", "null=null@30");
  BOOST_TEST(rig.watermark() == 30);
  BOOST_TEST(rig.news() == "");
}

BOOST_AUTO_TEST_CASE(a_task_takes_the_record_with_the_lowest_clock_and_ties_go_to_tables_and_then_by_name) {
  const region graph{{.when_quiet = keep_waiting}};
  const auto b = texts(graph, "b");
  const auto a = texts(graph, "a");
  const auto z = graph.table_of<text, text>("z");
  b.merge(a).merge(z.changes()).to_topic("out");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.put("b", "k=b@1, k=b@5, k=b@2, k=b@7");
    rig.put("a", "k=a@3, k=a@5, k=a@6");
    rig.put("z", "k=z@5");
    rig.move_to(100);
    BOOST_TEST(rig.news() == "k=b@1, k=a@3, k=z@5, k=a@5, k=b@5, k=b@2, k=a@6, k=b@7");
    BOOST_TEST(to_string(rig.status().tasks.at(0).source) == "b[0]");
  });
}

BOOST_AUTO_TEST_CASE(an_input_that_is_not_heard_from_after_a_restart_holds_the_clock_back) {
  const region graph;
  const auto a = texts(graph, "a");
  collect(a.merge(texts(graph, "b")), tumbling(10ms)).results().to_topic("out");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.add("a", "k=w@1");
    rig.put("b", "k=x@2");
    rig.add("b", "k=z@500");
    rig.restart();
    BOOST_TEST(rig.watermark() == 1);
    rig.put("a", "k=y@3, null=null@10");
    BOOST_TEST(rig.news() == "k 0 10=wxy@9");
    BOOST_TEST(rig.letters() == "");
  });
}

BOOST_AUTO_TEST_CASE(each_partition_and_each_input_that_meets_no_other_has_a_clock_of_its_own) {
  const region graph;
  collect(texts(graph, "a"), tumbling(10ms), {"first"}).results().to_topic("out");
  collect(texts(graph, "b"), tumbling(10ms), {"second"}).results().to_topic("out");
  with_seeds(graph, {.partitions = 2, .members = 2, .partitions_of = {{"b", 1}}}, [](text_rig& rig) {
    rig.put("a", "k=x@1/0, null=null@500/0");
    rig.put("a", "l=y@1/1, null=null@10/1");
    rig.put("b", "m=z@1, null=null@10");
    BOOST_TEST(rig.news() == "k 0 10=x@9, l 0 10=y@9, m 0 10=z@9");
    BOOST_TEST(rig.status().tasks.size() == 3U);
  });
}

BOOST_AUTO_TEST_CASE(a_task_that_moves_away_and_back_has_the_state_of_its_last_owner) {
  const region graph;
  obey(texts(graph)).to_topic("out");
  with_seeds(graph, {.partitions = 2, .members = 3}, [](text_rig& rig) {
    for (text state = "x"; state.size() < 20; state += 'x') {
      rig.put("in", "a=x show@1/0, b=x show@1/1");
      BOOST_TEST(rig.news_by_key() == (text{"a="} + state + "@1, b=").append(state) + "@1");
    }
  });
}

BOOST_AUTO_TEST_CASE(the_wall_clock_of_the_rig_keeps_up_with_its_heartbeats) {
  text_rig rig{times_from_values()};
  rig.move_to(5);
  BOOST_TEST((rig.wall_time() == wall_start));
  rig.advance_wall_clock(1s);
  BOOST_TEST((rig.wall_time() == wall_start + 1s));
  rig.advance_watermark(wall_start + 48h);
  BOOST_TEST((rig.wall_time() == wall_start + 48h));
  BOOST_TEST(rig.letters() == "");
}

BOOST_AUTO_TEST_CASE(a_task_that_moves_writes_nothing_after_its_last_checkpoint) {
  const region graph;
  texts(graph).to_topic("out");
  text records = "a=x@0";
  for (int time = 1; time < 40; ++time)
    records += ", a=x@" + std::to_string(time);
  const auto check = [&records](text_rig& rig) {
    rig.put("in", records);
    BOOST_TEST(rig.news() == records);
  };
  with_seeds(graph, {}, check, 30);
}

BOOST_AUTO_TEST_SUITE_END()
