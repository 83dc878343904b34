// SPDX-License-Identifier: Apache-2.0
// Timers in event time and on the wall clock.
#include "text_rig.hpp"

using namespace weir;
using namespace weir::test;

namespace {

region words_to_topic(region_options options = {}) {
  const region graph{std::move(options)};
  obey(texts(graph)).to_topic("out");
  return graph;
}

} // namespace

BOOST_AUTO_TEST_SUITE(timed_timers)

BOOST_AUTO_TEST_CASE(a_timer_fires_once_when_the_watermark_reaches_it_and_before_the_record_that_moved_it) {
  with_seeds(words_to_topic(), {}, [](text_rig& rig) {
    rig.put("in", "a=x set:10 set:10@1");
    rig.put("in", "a=y set:10 show@9, a=z show@10, null=null@100");
    BOOST_TEST(rig.news() == "a=xy@9, a=timer(xy)@10, a=xyz@10");
  });
}

BOOST_AUTO_TEST_CASE(timers_fire_in_the_order_of_their_times_stages_and_key_bytes) {
  const region graph;
  const auto input = texts(graph);
  obey(input, {"second-by-name"}).to_topic("out");
  input.per_partition<text>({"first-by-name"}, obey_words, report_timer).to_topic("out");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.put("in", "\xff=1 set:10@1, b=2 set:10@1, z=3 set:9@1");
    rig.put("in", "ab=4 set:10@1, null=5 set:10@1, null=null@10");
    BOOST_TEST(rig.news() == "z=timer(3)@9, null=timer(12345)@9, null=timer(5)@10, ab=timer(4)@10, b=timer(2)@10, "
                             "\xff=timer(1)@10, null=timer(12345)@10");
  });
}

BOOST_AUTO_TEST_CASE(the_output_of_a_timer_reaches_the_next_stage_before_its_timers_of_the_same_time) {
  const region graph;
  const auto input = texts(graph);
  obey(obey(input, {"first"}).merge(input), {"second"}).to_topic("out");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.put("in", "a=set:10@1, null=null@10");
    BOOST_TEST(rig.news() == "a=timer(timer())@10");
  });
}

BOOST_AUTO_TEST_CASE(the_last_call_says_whether_a_timer_is_set) {
  with_seeds(words_to_topic(), {}, [](text_rig& rig) {
    rig.put("in", "a=set:10 set:11 set:12 cancel:12 cancel:13 set:13 cancel:14@1, b=set:10@1");
    rig.put("in", "a=cancel:10 cancel:11@2, a=set:11@3");
    BOOST_TEST(rig.status().gauges.timers == 3U);
    rig.move_to(100);
    BOOST_TEST(rig.news() == "b=timer()@10, a=timer()@11, a=timer()@13");
  });
}

BOOST_AUTO_TEST_CASE(a_timer_in_the_past_fires_right_after_its_handler) {
  with_seeds(words_to_topic(), {}, [](text_rig& rig) {
    rig.put("in", "a=x set:50 set:5 show@50, a=y show@50");
    BOOST_TEST(rig.news() == "a=x@50, a=timer(x)@5, a=timer(x)@50, a=xy@50");
  });
}

BOOST_AUTO_TEST_CASE(a_long_chain_of_timers_in_the_past_fires_before_the_next_record) {
  const region graph;
  const auto catch_up = [](const timer<text>& due, text& state, text_output& out) {
    state = std::to_string(due.at.time_since_epoch().count());
    out.set_timer(due.at + 1ms);
  };
  texts(graph).per_key<text>({"words"}, obey_words, catch_up).to_topic("out");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.put("in", "a=set:1@2500, a=show@2500");
    BOOST_TEST(rig.news() == "a=2500@2500");
  });
}

BOOST_AUTO_TEST_CASE(the_timers_of_a_forgotten_state_get_an_empty_one_and_leave_none) {
  with_seeds(words_to_topic(), {}, [](text_rig& rig) {
    rig.put("in", "a=x set:10@1, a=forget@2, null=null@10");
    BOOST_TEST(rig.news() == "a=timer()@10");
    BOOST_TEST(rig.texts_of("words") == "");
  });
}

BOOST_AUTO_TEST_CASE(emit_at_gives_a_record_another_time_and_moves_no_clock) {
  text_rig rig{words_to_topic()};
  rig.put("in", "a=x show:500 show:2 show@7");
  BOOST_TEST(rig.news() == "a=x@500, a=x@2, a=x@7");
  BOOST_TEST(rig.watermark() == 7);
}

BOOST_AUTO_TEST_CASE(a_wall_timer_fires_without_input_and_its_output_is_committed_once) {
  with_seeds(words_to_topic(), {}, [](text_rig& rig) {
    rig.put("in", "a=x wall:100 wall:50@7, a=unwall:50@8");
    rig.advance_wall_clock(99ms);
    BOOST_TEST(rig.news() == "");
    rig.advance_wall_clock(1ms);
    BOOST_TEST(rig.news() == "a=wall(x)@8");
    rig.restart();
    rig.advance_wall_clock(1h);
    BOOST_TEST(rig.news() == "");
  });
}

BOOST_AUTO_TEST_CASE(wall_timers_that_fell_due_while_the_region_was_down_fire_once_and_in_order) {
  const region stopping;
  texts(stopping).per_key<text>({"words"}, obey_words,
                                [](const timer<text>&, text&, text_output&) { return verdict::reject("it is down"); });
  text_rig rig{words_to_topic()};
  rig.put("in", "a=wall:300@1, b=wall:100@1, c=wall:200@1");
  rig.restart(stopping);
  BOOST_TEST(contains(error_of([&] { rig.advance_wall_clock(1h); }), "it is down"));
  rig.restart(words_to_topic());
  rig.restart();
  BOOST_TEST(rig.news() == "b=wall()@1, c=wall()@1, a=wall()@1");
}

BOOST_AUTO_TEST_CASE(a_handler_reads_the_wall_clock_of_the_rig) {
  const region graph;
  const auto stamp = [](const text_record& next, text_output& out) {
    out.emit(next.key, std::to_string((out.wall_time() - wall_start).count()));
  };
  texts(graph).transform({"stamp"}, stamp).to_topic("out");
  text_rig rig{graph};
  rig.advance_wall_clock(25ms);
  rig.put("in", "a=x@1");
  BOOST_TEST(rig.news() == "a=25@1");
}

// The long keys fill the memory for changes, which makes the task ask for checkpoints. The last timer stops the region,
// so what has been committed by then is from a checkpoint between two timers.
BOOST_AUTO_TEST_CASE(checkpoints_go_on_between_timers_that_fall_due_at_once) {
  constexpr std::size_t count = 500;
  text_rig rig{words_to_topic({.state_memory = 4U << 20U})};
  for (std::size_t key = 0; key < count; ++key)
    rig.add("in", std::to_string(key) + text(4000, '.') + "=set:10@1");
  rig.put("in", "z=? set:10@1");
  BOOST_TEST(contains(error_of([&] { rig.move_to(10); }), "it was told to reject"));
  const auto committed = rig.written<text, text>("out").size();
  BOOST_TEST(committed > 0U);

  const region mended;
  const auto report = [](const timer<text>& due, text& state, text_output& out) { out.emit(due.key, state); };
  texts(mended).per_key<text>({"words"}, obey_words, report).to_topic("out");
  rig.restart(mended);
  std::set<std::optional<text>> keys;
  for (const auto& next : rig.written<text, text>("out"))
    BOOST_REQUIRE(keys.insert(next.key).second);
  BOOST_TEST(keys.size() == count + 1);
}

BOOST_AUTO_TEST_CASE(no_record_of_a_quiet_input_comes_between_the_timers_of_one_time) {
  constexpr std::size_t count = 500;
  const region graph{{.state_memory = 4U << 20U, .when_quiet = go_on_after(1s)}};
  obey(texts(graph).merge(texts(graph, "quiet"))).to_topic("out");
  text_rig rig{graph};
  for (std::size_t key = 0; key < count; ++key)
    rig.add("in", std::to_string(key) + text(4000, '.') + "=set:10@1");
  rig.add("in", "z=? set:10@1, null=null@10");
  BOOST_TEST(contains(error_of([&] { rig.advance_wall_clock(1s); }), "it was told to reject"));
  BOOST_REQUIRE((!rig.written<text, text>("out").empty()));

  const region mended{{.when_quiet = go_on_after(1s)}};
  const auto report = [](const timer<text>& due, text& state, text_output& out) { out.emit(due.key, state); };
  texts(mended).merge(texts(mended, "quiet")).per_key<text>({"words"}, obey_words, report).to_topic("out");
  rig.add("quiet", "early=clock@5");
  rig.restart(mended);
  const auto written = rig.written<text, text>("out");
  BOOST_REQUIRE(written.size() == count + 2);
  BOOST_TEST(written.back().key.value() == "early");
}

BOOST_AUTO_TEST_CASE(timers_outlast_a_restart_with_state_on_disk) {
  text_rig rig{words_to_topic({.state_directory = rocksdb_in("replaced by the rig")})};
  rig.put("in", "a=x set:10 set:20 wall:5@1, b=y set:15@2, null=null@10");
  rig.restart();
  rig.put("in", "b=cancel:15@11, null=null@20");
  rig.advance_wall_clock(5ms);
  BOOST_TEST(rig.news() == "a=timer(x)@10, a=timer(x)@20, a=wall(x)@20");
}

BOOST_AUTO_TEST_CASE(a_map_and_a_list_work_with_timers_and_take_back_what_a_rejected_record_has_changed) {
  using by_time = state_map<timestamp, text>;
  const auto hold = [](const text_record& next, by_time& held, text_output& out) {
    held.put(next.timestamp.value(), next.value.value());
    out.set_timer(next.timestamp.value());
    return next.value == "bad" ? verdict::reject("it is bad") : verdict::done();
  };
  const auto release = [](const timer<text>& due, by_time& held, text_output& out) {
    out.emit(due.key, held.get(due.at));
    held.erase(due.at);
  };
  const auto push = [](const text_record& next, state_list<text>& queue, text_output& out) {
    queue.push_back(next.value.value());
    out.set_timer(next.timestamp.value() + 100ms);
  };
  const auto pop = [](const timer<text>& due, state_list<text>& queue, text_output& out) {
    out.emit(due.key, queue.front());
    queue.pop_front();
  };
  const region graph;
  texts(graph, "in", {.max_delay = 10ms})
      .per_key<by_time>({"sort"}, hold, release)
      .per_key<state_list<text>>({"delay"}, push, pop)
      .to_topic("out");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.put("in", "a=z@9, a=x@1, a=bad@1, a=bad@2, a=y@5");
    BOOST_TEST(rig.texts_of("sort") == "a=x, a=y, a=z");
    rig.move_to(101);
    BOOST_TEST(rig.texts_of("delay") == "a=y, a=z");
    rig.restart();
    rig.move_to(200);
    BOOST_TEST(rig.news() == "a=x@101, a=y@105, a=z@109");
    BOOST_TEST(rig.texts_of("sort") + rig.texts_of("delay") == "");
  });
}

BOOST_AUTO_TEST_SUITE_END()
