// SPDX-License-Identifier: Apache-2.0
// Session windows.
#include "text_rig.hpp"

using namespace weir;
using namespace weir::test;

BOOST_AUTO_TEST_SUITE(timed_sessions)

BOOST_AUTO_TEST_CASE(a_record_one_gap_away_joins_a_session_which_closes_a_millisecond_past_the_grace) {
  with_seeds(windows_to_topics(session(10ms).grace(5ms)), {}, [](text_rig& rig) {
    rig.put("in", "a=x@0, a=y@10, a=z@21");
    rig.move_to(25);
    BOOST_TEST(rig.news() == "");
    rig.move_to(26);
    BOOST_TEST(rig.news() == "a 0 10=xy@10");
    rig.restart();
    rig.move_to(37);
    BOOST_TEST(rig.news() == "a 21 21=z@21");
  });
}

BOOST_AUTO_TEST_CASE(a_record_between_two_sessions_merges_them_with_the_earlier_first) {
  with_seeds(windows_to_topics(session(10ms).grace(100ms)), {}, [](text_rig& rig) {
    rig.put("in", "a=w@60, a=z@40, a=x@20");
    rig.put("in", "a=y@30, a=v@15");
    rig.move_to(1000);
    BOOST_TEST(rig.news() == "a 15 40=xzyv@40, a 60 60=w@60");
  });
}

BOOST_AUTO_TEST_CASE(an_update_deletes_only_a_session_that_an_earlier_update_has_given) {
  with_seeds(windows_to_topics(session(10ms).grace(100ms)), {}, [](text_rig& rig) {
    rig.put("in", "a=x@0, a=z@20, a=y@10, a=w@5");
    BOOST_TEST(rig.news("updates") ==
               "a 0 0=x@0, a 20 20=z@20, a 0 0=null@20, a 20 20=null@20, a 0 20=xzy@20, a 0 20=xzyw@20");
  });
}

BOOST_AUTO_TEST_CASE(a_merge_may_return_the_merged_state) {
  const region graph;
  texts(graph)
      .per_window<text>({"windows"}, session(10ms).grace(100ms), append_value, std::plus{})
      .results()
      .to_topic("out");
  text_rig rig{graph};
  rig.put("in", "a=x@0, a=z@20, a=y@10, null=null@1000");
  BOOST_TEST(rig.news() == "a 0 20=xzy@20");
}

BOOST_AUTO_TEST_CASE(a_record_behind_the_grace_is_late_although_its_session_is_open) {
  with_seeds(windows_to_topics(session(10ms).grace(5ms)), {}, [](text_rig& rig) {
    rig.put("in", "a=x@20, a=y@15, a=z@14, null=null@100");
    BOOST_TEST(rig.news() == "a 15 20=xy@20");
    BOOST_TEST(rig.news("late") == "a=z@14");
  });
}

BOOST_AUTO_TEST_CASE(a_gap_of_zero_joins_only_records_of_the_same_time) {
  with_seeds(windows_to_topics(session(0ms)), {}, [](text_rig& rig) {
    rig.put("in", "null=x@1, null=y@1, null=z@2, null=null@3");
    BOOST_TEST(rig.news() == "1 1=xy@1, 2 2=z@2");
  });
}

BOOST_AUTO_TEST_CASE(a_window_finds_no_result_of_a_session_late) {
  const region graph;
  const auto sessions = collect(texts(graph), session(30ms).grace(5ms), {"sessions"});
  collect(without_windows(sessions.results()), tumbling(10ms)).results().to_topic("out");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.put("in", "a=x@1, a=y@9, null=null@44");
    BOOST_TEST(rig.news() == "");
    rig.move_to(45);
    BOOST_TEST(rig.news() == "a 0 10=xy@9");
    BOOST_TEST(rig.letters() == "");
  });
}

BOOST_AUTO_TEST_SUITE_END()
