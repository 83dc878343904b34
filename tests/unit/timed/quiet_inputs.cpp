// SPDX-License-Identifier: Apache-2.0
// The three rules for quiet inputs, and what the status says of them.
#include "text_rig.hpp"

using namespace weir;
using namespace weir::test;

namespace {

region merge_under(quiet_rule rule, const std::vector<text>& others = {"b"}) {
  const region graph{{.when_quiet = rule}};
  auto all = texts(graph, "a");
  for (const auto& topic : others)
    all = all.merge(texts(graph, topic));
  all.to_topic("out");
  collect(all, tumbling(10s)).results().to_topic("results");
  return graph;
}

region rekey_under(quiet_rule rule) {
  const region graph{{.when_quiet = rule}};
  const auto moved = texts(graph).rekey({"move", 1}, value_as_key);
  moved.to_topic("out");
  collect(moved, tumbling(10s)).results().to_topic("results");
  return graph;
}

} // namespace

BOOST_AUTO_TEST_SUITE(timed_quiet_inputs)

BOOST_AUTO_TEST_CASE(the_status_says_why_the_last_window_stays_open_and_a_heartbeat_closes_it) {
  text_rig rig{merge_under(keep_waiting, {})};
  rig.add("a", "k=x@5");
  rig.advance_wall_clock(24h);
  BOOST_TEST(rig.news("results") == "");
  const auto task = rig.status().tasks.at(0);
  BOOST_TEST(rig.watermark() == 5);
  BOOST_TEST(task.timers == 1U);
  BOOST_TEST(to_string(task.awaited) == "a[0]");
  BOOST_TEST(task.detail == "its clock waits for a later record of a[0]");
  rig.put("a", "null=null@10000");
  BOOST_TEST(rig.news("results") == "k 0 10000=x@9999");
  BOOST_TEST(rig.status().tasks.at(0).timers == 0U);
  BOOST_TEST(rig.status().counters.fired_timers == 1U);
}

BOOST_AUTO_TEST_CASE(keep_waiting_holds_the_records_of_the_other_inputs) {
  text_rig rig{merge_under(keep_waiting)};
  rig.add("b", "k=x@5");
  rig.advance_wall_clock(24h);
  BOOST_TEST(rig.news() == "");
  BOOST_TEST(rig.status().tasks.at(0).detail ==
             "its clock waits for a later record of a[0], and records of its other inputs wait too");
  rig.put("a", "k=y@6");
  BOOST_TEST(rig.news() == "k=x@5");
  BOOST_TEST(to_string(rig.status().tasks.at(0).awaited) == "b[0]");
}

BOOST_AUTO_TEST_CASE(go_on_after_passes_a_quiet_input_and_counts_the_records_that_then_come_out_of_order) {
  text_rig rig{merge_under(go_on_after(1s))};
  rig.add("a", "k=x@5");
  rig.advance_wall_clock(999ms);
  BOOST_TEST(rig.news() == "");
  rig.advance_wall_clock(1ms);
  BOOST_TEST(rig.news() == "k=x@5");
  BOOST_TEST(rig.status().counters.unordered_records == 0U);
  rig.put("b", "k=y@3, k=z@6");
  BOOST_TEST(rig.news() == "k=y@3, k=z@6");
  BOOST_TEST(rig.status().counters.unordered_records == 1U);
}

BOOST_AUTO_TEST_CASE(an_input_that_has_woken_is_waited_for_again) {
  text_rig rig{merge_under(go_on_after(1s))};
  rig.advance_wall_clock(1s);
  rig.put("b", "k=x@5");
  rig.add("a", "k=z@9");
  rig.advance_wall_clock(999ms);
  BOOST_TEST(rig.news() == "k=x@5");
  rig.add("b", "k=y@7");
  rig.advance_wall_clock(1s);
  BOOST_TEST(rig.news() == "k=y@7, k=z@9");
  BOOST_TEST(rig.status().counters.unordered_records == 0U);
}

BOOST_AUTO_TEST_CASE(go_on_after_leaves_the_last_window_open) {
  text_rig rig{merge_under(go_on_after(1s))};
  rig.add("a", "k=x@5");
  rig.advance_wall_clock(24h);
  BOOST_TEST(rig.watermark() == 5);
  BOOST_TEST(rig.news("results") == "");
  BOOST_TEST(contains(rig.status().tasks.at(0).detail, "all its inputs are quiet"));
}

BOOST_AUTO_TEST_CASE(advance_after_runs_the_watermark_on_with_the_wall_clock) {
  text_rig rig{merge_under(advance_after(1s))};
  rig.add("a", "k=x@5");
  rig.advance_wall_clock(9994ms);
  BOOST_TEST(rig.news("results") == "");
  rig.advance_wall_clock(1ms);
  BOOST_TEST(rig.news("results") == "k 0 10000=x@9999");
  rig.put("b", "k=y@6");
  BOOST_TEST(rig.letters() == "k=y");
  rig.advance_wall_clock(999ms);
  BOOST_TEST(rig.watermark() == 10'000);
}

BOOST_AUTO_TEST_CASE(advance_after_makes_up_no_watermark_before_the_first_record) {
  text_rig rig{merge_under(advance_after(1s))};
  rig.advance_wall_clock(24h);
  BOOST_TEST(!rig.status().tasks.at(0).watermark);
  rig.put("a", "k=x@5");
  BOOST_TEST(rig.watermark() == 5);
}

BOOST_AUTO_TEST_CASE(the_watermark_does_not_depend_on_the_order_in_which_inputs_go_quiet_and_wake) {
  text order = "abc";
  for (bool has_more = true; has_more; has_more = std::ranges::next_permutation(order).found) {
    text_rig rig{merge_under(go_on_after(1s), {"b", "c"})};
    for (const int base : {10, 20}) {
      for (const char topic : order) {
        rig.add({topic}, "k=x@" + std::to_string(base + topic - 'a'));
        rig.advance_wall_clock(400ms);
      }
      rig.advance_wall_clock(1s);
      BOOST_TEST(rig.watermark() == base + 2, order);
    }
    BOOST_TEST((rig.written<text, text>("out").size() == 6U));
  }
}

BOOST_AUTO_TEST_CASE(keep_waiting_lets_one_quiet_sender_hold_back_the_tasks_behind_a_rekey) {
  text_rig rig{rekey_under(keep_waiting), {.partitions = 2}};
  rig.add("in", "k=x@5/0");
  rig.advance_wall_clock(24h);
  BOOST_TEST(rig.news() == "");
  const auto task = rig.status().tasks.at(2);
  BOOST_TEST(task.awaited.topic.starts_with("rig-move-"));
  BOOST_TEST(task.awaited.topic.ends_with("-weir-rekey"));
  BOOST_TEST(contains(task.detail, "its clock waits for the task of in[1], through rig-move-"));
  rig.put("in", "null=null@6/1");
  BOOST_TEST(rig.news() == "x=x@5");
}

BOOST_AUTO_TEST_CASE(go_on_after_passes_a_quiet_sender_of_a_rekey) {
  text_rig rig{rekey_under(go_on_after(1s)), {.partitions = 2}};
  rig.add("in", "k=x@5/0");
  rig.advance_wall_clock(999ms);
  BOOST_TEST(rig.news() == "");
  rig.advance_wall_clock(1ms);
  BOOST_TEST(rig.news() == "x=x@5");
  rig.put("in", "k=y@7/0");
  BOOST_TEST(rig.news() == "y=y@7");
  rig.add("in", "k=z@3/1");
  rig.advance_wall_clock(24h);
  BOOST_TEST(rig.news() == "z=z@3");
  BOOST_TEST(rig.news("results") == "");
  BOOST_TEST(rig.status().counters.unordered_records == 1U);
}

BOOST_AUTO_TEST_CASE(advance_after_closes_the_windows_behind_a_rekey) {
  text_rig rig{rekey_under(advance_after(1s)), {.partitions = 2}};
  rig.add("in", "k=x@5/0");
  rig.advance_wall_clock(9994ms);
  BOOST_TEST(rig.news("results") == "");
  rig.advance_wall_clock(1s);
  BOOST_TEST(rig.news("results") == "x 0 10000=x@9999");
}

BOOST_AUTO_TEST_CASE(under_advance_after_a_quiet_sender_makes_no_record_of_a_busy_one_late) {
  text_rig rig{rekey_under(advance_after(1s)), {.partitions = 2}};
  rig.add("in", "k=x@9000/1");
  for (int round = 0; round < 6; ++round) {
    rig.add("in", "k=y@" + std::to_string(9000 + round) + "/0");
    rig.advance_wall_clock(500ms);
  }
  rig.advance_wall_clock(1min);
  BOOST_TEST(rig.news("results") == "x 0 10000=x@9999, y 0 10000=yyyyyy@9999");
  BOOST_TEST(rig.letters() == "");
}

BOOST_AUTO_TEST_SUITE_END()
