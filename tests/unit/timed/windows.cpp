// SPDX-License-Identifier: Apache-2.0
// Tumbling and hopping windows, and their late records.
#include "text_rig.hpp"

using namespace weir;
using namespace weir::test;

BOOST_AUTO_TEST_SUITE(timed_windows)

BOOST_AUTO_TEST_CASE(a_window_closes_when_the_watermark_reaches_its_end_plus_the_grace) {
  with_seeds(windows_to_topics(tumbling(10ms).grace(5ms)), {}, [](text_rig& rig) {
    rig.put("in", "a=x@0, a=y@9, a=z@10, b=u@14, a=v@3");
    BOOST_TEST(rig.news() == "");
    rig.move_to(15);
    BOOST_TEST(rig.news() == "a 0 10=xyv@9");
    rig.put("in", "a=w@9, c=t@25");
    BOOST_TEST(rig.news() == "a 10 20=z@19, b 10 20=u@19");
    BOOST_TEST(rig.news("late") == "a=w@9");
    BOOST_TEST(rig.letters() == "");
  });
}

BOOST_AUTO_TEST_CASE(an_offset_moves_the_starts_of_the_windows) {
  for (const auto shift : {3ms, -7ms, 103ms}) {
    text_rig rig{windows_to_topics(tumbling(10ms).offset(shift))};
    rig.put("in", "a=x@2, a=y@3, a=z@12, null=null@13");
    BOOST_TEST(rig.news() == "a -7 3=x@2, a 3 13=yz@12");
  }
}

BOOST_AUTO_TEST_CASE(a_hop_that_does_not_divide_the_size_loses_nothing_at_negative_and_extreme_times) {
  constexpr std::int64_t first = -62'135'596'800'000;
  constexpr std::int64_t last = 253'402'300'799'999;
  const region graph{{.close_at_end = true}};
  const auto input = texts(graph, "in", {.time = [](const text& value) { return std::stoll(value); }});
  collect(input, hopping(10ms, 4ms)).results().to_topic("out");
  text_rig rig{graph, {.wall_time = time_at(last)}};
  std::vector<text> wanted;
  for (const auto time : offsets{first, -11, -10, -4, -1, 0, 1, 2, 1'700'000'000'003, last}) {
    const auto name = std::to_string(time);
    rig.send<text, text>("in", {{.key = name, .value = name}});
    for (auto start = time - 9; start <= time; ++start)
      if (start % 4 == 0)
        wanted.push_back(name + ' ' + std::to_string(start) + ' ' + std::to_string(start + 10));
  }
  rig.run_until_end();
  std::vector<text> found;
  for (const auto& next : rig.written<text, text>("out"))
    found.push_back(next.key.value_or(""));
  std::ranges::sort(wanted);
  std::ranges::sort(found);
  CHECK_SAME(found, wanted);
}

BOOST_AUTO_TEST_CASE(a_record_is_late_if_one_of_its_windows_has_closed_and_the_open_ones_still_take_it) {
  with_seeds(windows_to_topics(hopping(10ms, 5ms)), {}, [](text_rig& rig) {
    rig.put("in", "a=x@7, null=null@10, a=y@8, null=null@15");
    BOOST_TEST(rig.news() == "a 0 10=x@9, a 5 15=xy@14");
    BOOST_TEST(rig.news("late") == "a=y@8");
  });
}

BOOST_AUTO_TEST_CASE(a_very_late_record_goes_to_the_late_stream_and_leaves_no_state) {
  text_rig rig{windows_to_topics(hopping(10ms, 5ms))};
  rig.put("in", "null=null@1000, a=x@7");
  BOOST_TEST(rig.news("late") == "a=x@7");
  BOOST_TEST(rig.news("updates") == "");
  BOOST_TEST(rig.texts_of("windows") == "");
  BOOST_TEST(rig.status().gauges.timers == 0U);
  BOOST_TEST(rig.status().counters.late_records == 1U);
}

BOOST_AUTO_TEST_CASE(records_without_a_key_share_their_windows_and_those_without_a_value_reach_the_handler) {
  with_seeds(windows_to_topics(tumbling(10ms)), {}, [](text_rig& rig) {
    rig.put("in", "null=x@1, =e@1, null=y@2, a=null@3");
    rig.move_to(10);
    BOOST_TEST(rig.news() == "0 10=xy@9,  0 10=e@9, a 0 10=-@9");
  });
}

BOOST_AUTO_TEST_CASE(each_update_comes_before_the_close_and_has_both_bounds_in_its_key) {
  with_seeds(windows_to_topics(tumbling(10ms)), {}, [](text_rig& rig) {
    rig.put("in", "a=x@11, a=y@12, a=z@13");
    BOOST_TEST(rig.news("updates") == "a 10 20=x@19, a 10 20=xy@19, a 10 20=xyz@19");
    BOOST_TEST(rig.news() == "");
  });
}

BOOST_AUTO_TEST_CASE(a_second_window_finds_no_result_of_the_first_late) {
  const region graph;
  const auto first = collect(texts(graph), tumbling(10ms).grace(25ms), {"first"}).drop_late();
  collect(without_windows(first.results()), tumbling(20ms), {"second"}).results().to_topic("out");
  BOOST_TEST(refusal_of(graph, {}, dead_letters::nowhere) == "nothing was thrown");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.put("in", "a=x@1, a=z@25, a=y@19, null=null@44");
    BOOST_TEST(rig.news() == "");
    rig.move_to(45);
    BOOST_TEST(rig.news() == "a 0 20=xy@19");
    rig.move_to(1000);
    BOOST_TEST(rig.news() == "a 20 40=z@39");
    BOOST_TEST(rig.letters() == "");
  });
}

BOOST_AUTO_TEST_CASE(a_record_that_is_late_stays_so_after_a_restart_just_before_it) {
  with_seeds(windows_to_topics(tumbling(10ms)), {}, [](text_rig& rig) {
    rig.put("in", "a=x@1, b=y@10");
    rig.restart();
    rig.put("in", "a=z@2");
    BOOST_TEST(rig.news("late") == "a=z@2");
    rig.move_to(100);
    BOOST_TEST(rig.news() == "a 0 10=x@9, b 10 20=y@19");
  });
}

BOOST_AUTO_TEST_CASE(a_window_closes_after_a_restart_although_its_key_never_comes_again) {
  with_seeds(windows_to_topics(tumbling(10ms)), {}, [](text_rig& rig) {
    rig.put("in", "a=x@1");
    rig.restart();
    rig.put("in", "b=y@10");
    BOOST_TEST(rig.news() == "a 0 10=x@9");
  });
}

BOOST_AUTO_TEST_CASE(a_late_record_without_a_stream_is_a_dead_letter_that_is_not_redriven) {
  const region graph;
  collect(obey(texts(graph)), tumbling(10ms)).results().to_topic("out");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.put("in", "null=null@10, a=x show@9");
    BOOST_TEST(rig.letters() == "a=x show");
    BOOST_TEST(contains(rig.letter_headers(0), "it is late at the stage 'windows': its time is "
                                               "1970-01-01T00:00:00.009Z, and the watermark 1970-01-01T00:00:00.010Z"));
    BOOST_TEST(contains(rig.letter_headers(0), "redrive"));
    BOOST_TEST(rig.texts_of("words") == "a=x");
  });
}

BOOST_AUTO_TEST_CASE(a_late_result_of_a_timer_is_itself_the_dead_letter) {
  const region graph;
  const auto resend = [](const timer<text>& due, text& state, text_output& out) {
    out.emit_at(time_at(1), due.key, state);
  };
  collect(texts(graph).per_key<text>({"words"}, obey_words, resend), tumbling(10ms));
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.put("in", "a=x set:50@1, null=null@50");
    BOOST_TEST(rig.letters() == "a=x");
  });
}

BOOST_AUTO_TEST_CASE(drop_late_only_counts_a_late_record) {
  const region graph;
  collect(texts(graph), tumbling(10ms)).drop_late().results().to_topic("out");
  text_rig rig{graph};
  rig.put("in", "a=x@1, null=null@10, a=y@2, null=null@100");
  BOOST_TEST(rig.news() == "a 0 10=x@9");
  BOOST_TEST(rig.letters() == "");
  BOOST_TEST(rig.status().counters.late_records == 1U);
}

BOOST_AUTO_TEST_CASE(a_query_gives_the_open_windows_as_the_elements_of_a_map_from_their_starts) {
  text_rig rig{windows_to_topics(hopping(10ms, 5ms))};
  rig.put("in", "a=x@2, a=y@4");
  BOOST_TEST(rig.texts_of("windows") == "a=xy, a=xy");
  offsets starts;
  for (const auto& next : rig.states("windows"))
    starts.push_back(must(state_map<timestamp, text>::key_of(next.element.value_or(""))).time_since_epoch().count());
  CHECK_SAME(starts, (offsets{-5, 0}));
}

BOOST_AUTO_TEST_SUITE_END()
