// SPDX-License-Identifier: Apache-2.0
// Joins of two streams.
#include "text_rig.hpp"

using namespace weir;
using namespace weir::test;

namespace {

region joins_to_topics(const join_window& window) {
  const region graph;
  const auto left = texts(graph, "left");
  const auto right = texts(graph, "right");
  left.join({"inner"}, right, window, pair_up).drop_late().to_topic("inner");
  const auto joined = left.left_join({"join"}, right, window, pair_or_none);
  joined.to_topic("out");
  joined.late().to_topic("late");
  joined.other_late().to_topic("other-late");
  return graph;
}

} // namespace

BOOST_AUTO_TEST_SUITE(timed_joins)

BOOST_AUTO_TEST_CASE(both_bounds_are_included_when_they_differ_and_when_either_is_zero) {
  const std::vector<std::pair<join_window, text>> cases{{within(1ms, 2ms), "a=l+9@10, a=l+10@10, a=l+11@11, a=l+12@12"},
                                                        {within(0ms, 1ms), "a=l+10@10, a=l+11@11"},
                                                        {within(2ms, 0ms), "a=l+8@10, a=l+9@10, a=l+10@10"},
                                                        {within(0ms, 0ms), "a=l+10@10"}};
  for (const auto& next : cases) {
    with_seeds(joins_to_topics(next.first), {}, [&next](text_rig& rig) {
      rig.add("left", "a=l@10");
      rig.add("right", "a=7@7, a=8@8, a=9@9, a=10@10, b=other@10, a=11@11, a=12@12, a=13@13");
      rig.move_to(100);
      BOOST_TEST(rig.news("inner") == next.second);
      BOOST_TEST(rig.news() == next.second);
    });
  }
}

BOOST_AUTO_TEST_CASE(an_unmatched_record_leaves_by_the_bound_after_it_and_the_grace) {
  for (const auto window : {within(50ms, 0ms), within(0ms, 50ms), within(7ms, 20ms).grace(5ms)}) {
    text_rig rig{joins_to_topics(window)};
    const auto last = 10 + (window.after + window.grace_period).count();
    rig.add("left", "a=l@10");
    rig.move_to(last);
    BOOST_TEST(rig.news() == "");
    rig.move_to(last + 1);
    BOOST_TEST(rig.news() == "a=l+none@10");
    BOOST_TEST(rig.news("inner") == "");
  }
}

BOOST_AUTO_TEST_CASE(no_record_is_both_unmatched_and_matched) {
  with_seeds(joins_to_topics(within(0ms, 10ms).grace(5ms)), {}, [](text_rig& rig) {
    rig.add("left", "a=l@10, b=m@10, null=null@100");
    rig.put("right", "null=null@25, a=r@20");
    rig.restart();
    rig.put("right", "null=null@26, b=s@20, null=null@100");
    BOOST_TEST(rig.news() == "a=l+r@20, b=m+none@10");
    BOOST_TEST(rig.news("other-late") == "b=s@20");
    BOOST_TEST(rig.news("late") == "");
  });
}

BOOST_AUTO_TEST_CASE(a_late_left_record_is_neither_matched_nor_unmatched) {
  with_seeds(joins_to_topics(within(50ms, 50ms).grace(5ms)), {}, [](text_rig& rig) {
    rig.add("left", "null=null@20, a=l@15, a=m@14");
    rig.add("right", "a=r@12");
    rig.move_to(1000);
    BOOST_TEST(rig.news() == "a=l+r@15");
    BOOST_TEST(rig.news("late") == "a=m@14");
  });
}

BOOST_AUTO_TEST_CASE(equal_records_each_match) {
  with_seeds(joins_to_topics(within(5ms, 5ms)), {}, [](text_rig& rig) {
    rig.add("left", "a=l@10, a=l@10");
    rig.add("right", "a=r@11, a=r@11");
    rig.move_to(100);
    BOOST_TEST(rig.news() == "a=l+r@11, a=l+r@11, a=l+r@11, a=l+r@11");
  });
}

BOOST_AUTO_TEST_CASE(a_null_key_never_matches_and_a_null_value_passes_as_it_is) {
  with_seeds(joins_to_topics(within(5ms, 5ms)), {}, [](text_rig& rig) {
    rig.add("left", "null=l@10, a=null@12");
    rig.add("right", "null=r@10, a=r@11");
    rig.move_to(100);
    BOOST_TEST(rig.news() == "null=l+none@10, a=null@12");
    BOOST_TEST(rig.news("inner") == "a=null@12");
  });
}

BOOST_AUTO_TEST_CASE(the_longest_window_matches_records_that_are_years_apart) {
  text_rig rig{joins_to_topics(within(longest_duration, longest_duration)), {.wall_time = time_at(400'000'000'000)}};
  rig.add("left", "a=l@1");
  rig.add("right", "a=r@300000000000");
  rig.move_to(300'000'000'001);
  BOOST_TEST(rig.news("inner") == "a=l+r@300000000000");
}

BOOST_AUTO_TEST_CASE(a_stream_that_is_joined_with_itself_gives_each_pair_once) {
  const region graph;
  const auto input = texts(graph);
  input.join({"join"}, input, within(5ms, 5ms), pair_up).to_topic("out");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.put("in", "a=x@1, a=y@2");
    BOOST_TEST(rig.news() == "a=x+x@1, a=y+x@2, a=x+y@2, a=y+y@2");
  });
}

BOOST_AUTO_TEST_CASE(a_window_finds_no_unmatched_record_late) {
  const region graph;
  const auto left = texts(graph, "left");
  const auto joined = left.left_join({"join"}, texts(graph, "right"), within(0ms, 50ms).grace(5ms), pair_or_none);
  collect(joined, tumbling(10ms)).results().to_topic("out");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.add("left", "a=l@9");
    rig.move_to(65);
    BOOST_TEST(rig.news() == "a 0 10=l+none@9");
    BOOST_TEST(rig.letters() == "");
  });
}

BOOST_AUTO_TEST_SUITE_END()
