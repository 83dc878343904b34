// SPDX-License-Identifier: Apache-2.0
// State that expires, and state that goes when its windows close.
#include "text_rig.hpp"

using namespace weir;
using namespace weir::test;

namespace {

region words_with_ttl(std::optional<std::chrono::milliseconds> ttl, bool is_wall = false) {
  const region graph;
  obey(texts(graph, "in", {.max_delay = 50ms}), {.name = "words", .ttl = ttl, .ttl_in_wall_time = is_wall})
      .to_topic("out");
  return graph;
}

} // namespace

BOOST_AUTO_TEST_SUITE(timed_expiry)

BOOST_AUTO_TEST_CASE(a_state_is_deleted_once_the_watermark_is_the_ttl_past_its_latest_record) {
  with_seeds(words_with_ttl(100ms), {}, [](text_rig& rig) {
    rig.put("in", "a=x@0, b=y@0, a=z@40, a=w@20");
    rig.advance_wall_clock(24h);
    rig.move_to(99);
    BOOST_TEST(rig.texts_of("words") == "a=xzw, b=y");
    rig.move_to(139);
    BOOST_TEST(rig.texts_of("words") == "a=xzw");
    rig.restart();
    rig.put("in", "a=v show@190");
    BOOST_TEST(rig.news() == "a=v@190");
  });
}

BOOST_AUTO_TEST_CASE(a_ttl_in_wall_time_ignores_the_watermark) {
  with_seeds(words_with_ttl(100ms, true), {}, [](text_rig& rig) {
    rig.put("in", "a=x@0, b=y@0, null=null@5000");
    rig.advance_wall_clock(99ms);
    rig.put("in", "a=z@5000");
    BOOST_TEST(rig.texts_of("words") == "a=xz, b=y");
    rig.advance_wall_clock(99ms);
    BOOST_TEST(rig.texts_of("words") == "a=xz");
    rig.restart();
    rig.advance_wall_clock(1ms);
    BOOST_TEST(rig.texts_of("words") == "");
    BOOST_TEST(rig.status().gauges.timers == 0U);
  });
}

BOOST_AUTO_TEST_CASE(a_timer_does_not_keep_a_state_alive) {
  with_seeds(words_with_ttl(100ms), {}, [](text_rig& rig) {
    rig.put("in", "a=x set:99 set:101@0");
    rig.move_to(101);
    BOOST_TEST(rig.news() == "a=timer(x)@99, a=timer()@101");
    BOOST_TEST(rig.status().gauges.timers == 0U);
  });
}

BOOST_AUTO_TEST_CASE(a_rejected_record_does_not_keep_a_state_alive) {
  with_seeds(words_with_ttl(100ms), {}, [](text_rig& rig) {
    rig.put("in", "a=x@0, a=reject@90");
    rig.move_to(100);
    BOOST_TEST(rig.texts_of("words") == "");
  });
}

BOOST_AUTO_TEST_CASE(the_state_of_a_task_and_the_elements_of_a_list_expire_too) {
  const region graph;
  const auto input = texts(graph);
  input.per_partition<text>({.name = "task", .ttl = 100ms}, obey_words, report_timer);
  input.per_key<state_list<text>>({.name = "list", .ttl = 100ms},
                                  [](const text_record& next, auto& list) { list.push_back(next.value.value()); });
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.put("in", "a=x@0, a=y@0, b=z@10, null=null@100");
    BOOST_TEST(rig.texts_of("task") == "null=xyz");
    BOOST_TEST(rig.texts_of("list") == "b=z");
    rig.move_to(110);
    BOOST_TEST(rig.texts_of("task") + rig.texts_of("list") == "");
  });
}

BOOST_AUTO_TEST_CASE(a_ttl_that_is_added_or_changed_applies_to_each_state_from_its_next_record_on) {
  for (const auto before : std::vector<std::optional<std::chrono::milliseconds>>{std::nullopt, 20ms, 5000ms}) {
    for (const bool was_wall : {false, true}) {
      BOOST_TEST_CONTEXT("from " << before.value_or(0ms).count() << " ms, in wall time " << was_wall) {
        text_rig rig{words_with_ttl(before, was_wall)};
        rig.put("in", "a=x@0, b=y@0");
        rig.restart(words_with_ttl(100ms));
        rig.put("in", "a=z@10");
        rig.move_to(109);
        BOOST_TEST(contains(rig.texts_of("words"), "a=xz"));
        rig.move_to(110);
        BOOST_TEST(rig.texts_of("words") == (before == 20ms && !was_wall ? "" : "b=y"));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(no_state_and_no_timer_is_left_once_all_has_closed_or_expired) {
  const region graph{{.when_quiet = keep_waiting}};
  const auto input = texts(graph);
  const auto values = graph.table_of<text, text>("table", {.history = 100ms});
  collect(input, hopping(10ms, 5ms).grace(20ms), {"hops"});
  collect(input, session(10ms).grace(20ms), {"sessions"});
  obey(input, {.name = "words", .ttl = 100ms});
  std::ignore = input.join({"inner"}, values.changes(), within(30ms, 10ms), pair_up);
  std::ignore = input.left_join({"left"}, values.changes(), within(10ms, 30ms).grace(20ms), pair_or_none);
  text_rig rig{graph};
  rig.move_to(100'000);
  const auto empty = rig.status().gauges.state_bytes;
  constexpr std::uint64_t slack = 32; // The task's own record has numbers of varying lengths.
  for (std::int64_t start = 101'000; start < 104'000; start += 1000) {
    for (const int step : {0, 15, 8, 30}) {
      for (int key = 0; key < 20; ++key) {
        const auto name = std::to_string(start + key);
        const auto time = std::to_string(start + step);
        rig.add("in", (name + "=x@").append(time));
        rig.add("table", (name + (step == 30 ? "=null@" : "=y@")).append(time));
      }
      rig.settle();
    }
    BOOST_TEST(rig.status().gauges.state_bytes > empty + 1000);
    rig.move_to(start + 500);
    BOOST_TEST(rig.status().gauges.state_bytes <= empty + slack);
    BOOST_TEST(rig.status().gauges.timers == 0U);
  }
}

BOOST_AUTO_TEST_CASE(a_table_keeps_only_the_values_that_its_history_needs) {
  const region graph{{.when_quiet = keep_waiting}};
  graph.table_of<text, text>("table", {.history = 10ms});
  text_rig rig{graph};
  const auto value = "a=" + text(1000, 'x') + '@';
  for (int time = 0; time < 100; ++time)
    rig.add("table", value + std::to_string(time));
  rig.settle();
  BOOST_TEST(rig.status().gauges.state_bytes / 1000 >= 11U);
  BOOST_TEST(rig.status().gauges.state_bytes / 1000 <= 13U);
  rig.move_to(200);
  BOOST_TEST(rig.status().gauges.state_bytes / 1000 == 1U);
}

BOOST_AUTO_TEST_CASE(a_longer_history_keeps_the_earlier_values_longer_and_then_leaves_none) {
  const auto with_history = [](std::chrono::milliseconds history) {
    const region graph{{.when_quiet = keep_waiting}};
    graph.table_of<text, text>("table", {.history = history});
    return graph;
  };
  text_rig rig{with_history(10ms)};
  const text value(1000, 'x');
  rig.put("table", "a=" + value + "@1, b=" + value + "@1, a=y@2, b=null@2");
  rig.restart(with_history(500ms));
  rig.move_to(400);
  BOOST_TEST(rig.status().gauges.state_bytes / 1000 == 2U);
  rig.move_to(600);
  BOOST_TEST(rig.status().gauges.state_bytes / 1000 == 0U);
  BOOST_TEST(rig.status().gauges.timers == 0U);
}

BOOST_AUTO_TEST_CASE(a_ttl_that_comes_back_does_not_delete_a_state_that_has_had_records_meanwhile) {
  text_rig rig{words_with_ttl(100ms)};
  rig.put("in", "a=x@0");
  rig.restart(words_with_ttl(std::nullopt));
  rig.put("in", "a=y@1000");
  rig.restart(words_with_ttl(100ms));
  BOOST_TEST(rig.texts_of("words") == "a=xy");
}

BOOST_AUTO_TEST_SUITE_END()
