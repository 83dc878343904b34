// SPDX-License-Identifier: Apache-2.0
// What until_end leaves, and what close_at_end closes.
#include "text_rig.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>

#include <sstream>

using namespace weir;
using namespace weir::test;

namespace {

region windows_of_two_inputs(region_options options) {
  const region graph{std::move(options)};
  const auto a = texts(graph, "a");
  collect(a.merge(texts(graph, "b")), tumbling(10ms)).results().to_topic("out");
  return graph;
}

region windows_behind_two_rekeys(region_options options) {
  const region graph{std::move(options)};
  const auto first = collect(texts(graph).rekey({"one", 3}, value_as_key), tumbling(10ms).grace(5ms), {"first"});
  const auto moved = without_windows(first.results()).rekey({"two", 2}, value_as_key);
  collect(moved, session(100ms), {"second"}).results().to_topic("out");
  return graph;
}

} // namespace

BOOST_AUTO_TEST_SUITE(timed_ends)

BOOST_AUTO_TEST_CASE(until_end_leaves_open_windows_and_waiting_records_for_the_next_run_and_logs_that) {
  std::ostringstream lines;
  const auto log = std::make_shared<spdlog::logger>("test", std::make_shared<spdlog::sinks::ostream_sink_mt>(lines));
  with_seeds(windows_of_two_inputs({}), {.consumer = {.logger = log}}, [&lines](text_rig& rig) {
    lines.str("");
    rig.add("a", "k=w@1, k=x@12");
    rig.add("b", "k=z@15");
    rig.run_until_end();
    BOOST_TEST(rig.news() == "k 0 10=w@9");
    BOOST_TEST(contains(lines.str(), "the task of b[0] ends with 1 timer(s) set, open windows included: its clock "
                                     "waits for a later record of a[0], and records of its other inputs wait too"));
    rig.add("a", "k=y@13");
    rig.move_to(20);
    BOOST_TEST(rig.news() == "k 10 20=xyz@19");
  });
}

BOOST_AUTO_TEST_CASE(until_end_logs_the_empty_partition_that_holds_back_a_rekey) {
  std::ostringstream lines;
  const auto log = std::make_shared<spdlog::logger>("test", std::make_shared<spdlog::sinks::ostream_sink_mt>(lines));
  const region graph;
  texts(graph).rekey("move", value_as_key).to_topic("out");
  text_rig rig{graph, {.partitions = 2, .consumer = {.logger = log}}};
  rig.add("in", "k=x@1/0");
  rig.run_until_end();
  BOOST_TEST(rig.news() == "");
  BOOST_TEST(contains(lines.str(), "its clock waits for the task of in[1]"));
}

BOOST_AUTO_TEST_CASE(until_end_does_not_wait_out_go_on_after_and_closes_nothing) {
  for (const auto rule : {go_on_after(1h), advance_after(1h)}) {
    text_rig rig{windows_of_two_inputs({.when_quiet = rule})};
    rig.add("a", "k=w@1, k=x@12");
    rig.run_until_end();
    BOOST_TEST(rig.news() == "k 0 10=w@9");
    BOOST_TEST(rig.texts_of("windows") == "k=x");
  }
}

BOOST_AUTO_TEST_CASE(close_at_end_merges_all_records_and_closes_all_windows_so_that_later_records_are_late) {
  with_seeds(windows_of_two_inputs({.close_at_end = true}), {}, [](text_rig& rig) {
    rig.add("a", "k=w@1, k=x@12");
    rig.put("b", "k=y@15, k=z@31");
    BOOST_TEST(rig.news() == "k 0 10=w@9");
    rig.run_until_end();
    BOOST_TEST(rig.news() == "k 10 20=xy@19, k 30 40=z@39");
    rig.add("a", "k=late@39, k=v@40");
    rig.run_until_end();
    BOOST_TEST(rig.news() == "k 40 50=v@49");
    BOOST_TEST(rig.letters() == "k=late");
  });
}

BOOST_AUTO_TEST_CASE(close_at_end_of_empty_logs_moves_no_clock) {
  text_rig rig{windows_behind_two_rekeys({.close_at_end = true}), {.partitions = 2}};
  rig.run_until_end();
  for (const auto& task : rig.status().tasks)
    BOOST_TEST(!task.watermark);
  rig.add("in", "k=x@1");
  rig.run_until_end();
  BOOST_TEST(rig.news() == "x 9 9=x@9");
}

BOOST_AUTO_TEST_CASE(close_at_end_closes_each_stage_of_a_chain) {
  const region graph{{.close_at_end = true}};
  const auto timers = obey(texts(graph));
  const auto joined = timers.left_join({"join"}, texts(graph, "right"), within(0ms, 50ms), pair_or_none);
  const auto sessions = collect(joined, session(30ms), {"sessions"});
  collect(without_windows(sessions.results()), tumbling(1s).grace(1s)).results().to_topic("out");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.add("in", "k=x set:100@1");
    rig.run_until_end();
    BOOST_TEST(rig.news() == "k 0 1000=timer(x)+none@999");
  });
}

BOOST_AUTO_TEST_CASE(close_at_end_ends_although_a_timer_always_sets_the_next) {
  const region graph{{.close_at_end = true}};
  const auto repeat = [](const timer<text>& due, text& state, text_output& out) {
    out.emit(due.key, state);
    out.set_timer(due.at + 10ms);
  };
  texts(graph).per_key<text>({"words"}, obey_words, repeat).to_topic("out");
  text_rig rig{graph};
  rig.add("in", "k=x set:10@1");
  rig.run_until_end();
  BOOST_TEST(rig.news() == "k=x@10");
}

BOOST_AUTO_TEST_CASE(close_at_end_closes_the_windows_behind_two_rekeys_in_a_row) {
  with_seeds(windows_behind_two_rekeys({.close_at_end = true}), {.partitions = 2, .members = 2}, [](text_rig& rig) {
    rig.add("in", "k=x@1/0, k=y@2/1, k=x@12/1, k=y@3/0");
    rig.run_until_end();
    BOOST_TEST(rig.news_by_key() == "x 9 19=xx@19, yy 9 9=yy@9");
    rig.add("in", "k=z@1000/1");
    rig.run_until_end();
    BOOST_TEST(rig.news_by_key() == "z 1009 1009=z@1009");
    BOOST_TEST(rig.letters() == "");
  });
}

BOOST_AUTO_TEST_CASE(until_end_ends_behind_two_rekeys_and_the_next_run_goes_on) {
  with_seeds(windows_behind_two_rekeys({}), {.partitions = 2, .members = 2}, [](text_rig& rig) {
    rig.add("in", "k=x@1/0, k=y@500/0, k=z@600/1");
    rig.run_until_end();
    BOOST_TEST(rig.news_by_key() == "x 9 9=x@9");
    rig.add("in", "null=null@1000/0, null=null@1000/1");
    rig.run_until_end();
    BOOST_TEST(rig.news_by_key() == "y 509 509=y@509, z 609 609=z@609");
  });
}

BOOST_AUTO_TEST_CASE(close_at_end_does_not_move_the_watermark_to_a_cancelled_timer) {
  const region graph{{.close_at_end = true}};
  obey(texts(graph)).to_topic("out");
  text_rig rig{graph};
  rig.add("in", "k=set:5000@1, k=cancel:5000 set:10@2");
  rig.run_until_end();
  BOOST_TEST(rig.news() == "k=timer()@10");
  BOOST_TEST(rig.watermark() == 10);
}

BOOST_AUTO_TEST_SUITE_END()
