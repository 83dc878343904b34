// SPDX-License-Identifier: Apache-2.0
// Tables, and joins with them.
#include "text_rig.hpp"

using namespace weir;
using namespace weir::test;

namespace {

region table_joins_to_topics(const table_options<text, text>& options = {}, std::chrono::milliseconds max_delay = 0ms,
                             quiet_rule rule = keep_waiting) {
  const region graph{{.when_quiet = rule}};
  const auto values = graph.table_of("table", options);
  const auto input = texts(graph, "in", {.max_delay = max_delay});
  input.join({"inner"}, values, pair_up).drop_late().to_topic("inner");
  const auto joined = input.left_join({"join"}, values, pair_or_none);
  joined.to_topic("out");
  joined.late().to_topic("late");
  values.late().to_topic("late-updates");
  values.changes().to_topic("changes");
  return graph;
}

} // namespace

BOOST_AUTO_TEST_SUITE(timed_tables)

BOOST_AUTO_TEST_CASE(a_record_meets_the_value_of_its_time_and_an_update_gives_no_result) {
  with_seeds(table_joins_to_topics(), {}, [](text_rig& rig) {
    rig.put("in", "a=p@9, a=q@10, a=r@20, a=s@30, a=t@40");
    rig.put("table", "a=1@10, a=2@20, a=3@20, a=null@30, a=4@40, a=5@50");
    rig.move_to(100);
    BOOST_TEST(rig.news() == "a=p+none@9, a=q+1@10, a=r+3@20, a=s+none@30, a=t+4@40");
    BOOST_TEST(rig.news("inner") == "a=q+1@10, a=r+3@20, a=t+4@40");
    BOOST_TEST(rig.news("changes") == "a=1@10, a=2@20, a=3@20, a=null@30, a=4@40, a=5@50");
  });
}

BOOST_AUTO_TEST_CASE(a_straggler_meets_an_earlier_value_and_is_late_behind_the_history) {
  with_seeds(table_joins_to_topics({.history = 50ms}), {}, [](text_rig& rig) {
    rig.add("table", "a=0@1, a=1@10, a=null@60, a=2@70, a=4@90, a=3@80, null=null@1000");
    rig.put("in", "null=null@100");
    rig.restart();
    rig.put("in", "a=p@49, a=q@50, a=r@60, a=s@79, a=t@80, a=u@90");
    BOOST_TEST(rig.news() == "a=q+1@50, a=r+none@60, a=s+2@79, a=t+3@80, a=u+4@90");
    BOOST_TEST(rig.news("late") == "a=p@49");
  });
}

BOOST_AUTO_TEST_CASE(a_record_sees_the_updates_up_to_its_time_whatever_the_delay_of_its_stream) {
  with_seeds(table_joins_to_topics({}, 30ms), {}, [](text_rig& rig) {
    rig.put("in", "a=p@50, a=q@25");
    rig.put("table", "a=1@21, a=2@50");
    BOOST_TEST(rig.news() == "");
    rig.put("table", "a=3@51");
    BOOST_TEST(rig.news() == "a=p+2@50, a=q+1@25");
    BOOST_TEST(rig.news("late-updates") == "");
  });
}

BOOST_AUTO_TEST_CASE(an_update_at_or_before_a_joined_record_is_late_and_still_applies) {
  with_seeds(table_joins_to_topics(), {}, [](text_rig& rig) {
    rig.add("in", "a=p@20, a=q@40, b=r@40");
    rig.add("table", "a=1@10, null=null@30, a=2@20, b=3@21");
    rig.move_to(100);
    BOOST_TEST(rig.news() == "a=p+1@20, a=q+2@40, b=r+3@40");
    BOOST_TEST(rig.news("late-updates") == "a=2@20");
  });
}

BOOST_AUTO_TEST_CASE(an_update_is_never_late_if_the_task_may_go_on_without_the_table) {
  text_rig rig{table_joins_to_topics({}, 0ms, go_on_after(1s))};
  rig.add("in", "a=p@20");
  rig.advance_wall_clock(1s);
  rig.put("table", "a=1@10");
  rig.add("in", "a=q@21");
  rig.advance_wall_clock(1s);
  BOOST_TEST(rig.news() == "a=p+none@20, a=q+1@21");
  BOOST_TEST(rig.news("late-updates") == "");
  BOOST_TEST(rig.status().counters.unordered_records == 1U);
}

BOOST_AUTO_TEST_CASE(a_null_key_finds_no_value_and_a_null_value_passes_as_it_is) {
  with_seeds(table_joins_to_topics(), {}, [](text_rig& rig) {
    rig.add("table", "null=1@1, a=2@1");
    rig.add("in", "null=p@5, a=null@6, b=null@7");
    rig.move_to(100);
    BOOST_TEST(rig.news() == "null=p+none@5, a=null@6, b=null@7");
    BOOST_TEST(rig.news("inner") == "a=null@6, b=null@7");
  });
}

BOOST_AUTO_TEST_CASE(a_query_of_a_table_gives_only_the_newest_values) {
  const region graph{{.when_quiet = keep_waiting}};
  graph.table_of<text, text>("table");
  text_rig rig{graph, {}, dead_letters::nowhere};
  rig.put("table", "a=1@10, a=3@30, a=2@20, b=1@10, b=null@20, c=null@30, c=1@5");
  BOOST_TEST(rig.texts_of("table") == "a=3");
}

BOOST_AUTO_TEST_CASE(any_stream_makes_a_table) {
  const region graph{{.when_quiet = keep_waiting}};
  const auto totals = obey(texts(graph, "parts")).to_table({"totals"}, 50ms);
  texts(graph).left_join({"join"}, totals, pair_or_none).to_topic("out");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.add("in", "a=p@10, a=q@20");
    rig.add("parts", "a=x show@10, a=y show@20");
    rig.move_to(100);
    BOOST_TEST(rig.news() == "a=p+x@10, a=q+xy@20");
    BOOST_TEST(rig.letters() == "");
  });
}

BOOST_AUTO_TEST_CASE(a_record_meets_the_result_of_a_window_that_ends_before_it) {
  const region graph{{.when_quiet = keep_waiting}};
  const auto totals = without_windows(collect(texts(graph, "parts"), tumbling(10ms)).results()).to_table({"totals"});
  texts(graph).left_join({"join"}, totals, pair_or_none).to_topic("out");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.add("in", "a=p@8, a=q@10");
    rig.add("parts", "a=x@1, a=y@2");
    rig.move_to(100);
    BOOST_TEST(rig.news() == "a=p+none@8, a=q+xy@10");
    BOOST_TEST(rig.letters() == "");
  });
}

BOOST_AUTO_TEST_CASE(a_record_meets_the_table_of_a_stream_that_also_goes_elsewhere) {
  const region graph{{.when_quiet = keep_waiting}};
  const auto updates = texts(graph, "updates");
  updates.to_topic("copies");
  texts(graph, "in", {.max_delay = 5ms}).left_join({"join"}, updates.to_table({"table"}), pair_or_none).to_topic("out");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.add("in", "a=p@10");
    rig.add("updates", "a=1@10, a=2@11");
    rig.move_to(100);
    BOOST_TEST(rig.news() == "a=p+1@10");
    BOOST_TEST(rig.letters() == "");
  });
}

BOOST_AUTO_TEST_CASE(the_changes_of_a_table_meet_the_updates_of_another_up_to_their_time) {
  const region graph{{.when_quiet = keep_waiting}};
  const auto first = graph.table_of<text, text>("a", {.max_delay = 5ms});
  first.changes().left_join({"join"}, graph.table_of<text, text>("b"), pair_or_none).to_topic("out");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.add("a", "k=p@10");
    rig.add("b", "k=1@10, k=2@11");
    rig.move_to(100);
    BOOST_TEST(rig.news() == "k=p+1@10");
    BOOST_TEST(rig.letters() == "");
  });
}

BOOST_AUTO_TEST_CASE(a_record_that_is_rejected_behind_the_join_makes_no_update_late) {
  const region graph{{.when_quiet = keep_waiting}};
  const auto values = graph.table_of<text, text>("table");
  obey(texts(graph).join({"join"}, values, pair_up));
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.add("in", "a=reject p@20, null=null@40");
    rig.put("table", "a=1@10, null=null@30, a=2@20");
    BOOST_TEST(rig.texts_of("table") == "a=2");
    BOOST_TEST(rig.letters() == "a=reject p");
  });
}

BOOST_AUTO_TEST_SUITE_END()
