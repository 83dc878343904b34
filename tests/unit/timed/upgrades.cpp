// SPDX-License-Identifier: Apache-2.0
// A region with time that starts from the checkpoints of another graph.
#include "text_rig.hpp"

using namespace weir;
using namespace weir::test;

namespace {

expected<text> put_in_brackets(std::uint32_t /*version*/, std::string_view bytes) {
  return from_bytes<text>(bytes).map([](const text& old) { return '<' + old + '>'; });
}

template <class Windows>
region windows_of_version(const Windows& sizes, std::uint32_t version = 1) {
  const region graph;
  collect(texts(graph), sizes, {"windows", version, put_in_brackets}).results().to_topic("out");
  return graph;
}

region table_of_version(std::uint32_t version) {
  const region graph{{.when_quiet = keep_waiting}};
  const auto values = graph.table_of<text, text>("table", {.version = version, .migrate = put_in_brackets});
  texts(graph).left_join({"join"}, values, pair_or_none).to_topic("out");
  return graph;
}

region join_of_version(const join_window& window, std::uint32_t version = 1) {
  using either = std::variant<text, text>;
  const auto migrate = [](std::uint32_t, std::string_view bytes) {
    return from_bytes<either>(bytes).map([](either old) {
      std::visit([](text& value) { value = '<' + value + '>'; }, old);
      return old;
    });
  };
  const region graph;
  const auto left = texts(graph, "left");
  left.left_join({"join", version, migrate}, texts(graph, "right"), window, pair_or_none).to_topic("out");
  return graph;
}

region merge_of(const std::vector<text>& others, text name = {}) {
  const region graph{{.name = std::move(name)}};
  auto all = texts(graph);
  for (const auto& topic : others)
    all = all.merge(texts(graph, topic));
  all.to_topic("out");
  return graph;
}

} // namespace

BOOST_AUTO_TEST_SUITE(timed_upgrades)

BOOST_AUTO_TEST_CASE(open_windows_and_sessions_are_migrated_once) {
  const auto check = [](const auto& sizes, const text& wanted) {
    with_seeds(windows_of_version(sizes), {}, [&](text_rig& rig) {
      rig.put("in", "a=x@1, b=y@2");
      rig.restart(windows_of_version(sizes, 2));
      rig.put("in", "a=z@3");
      rig.restart();
      rig.move_to(100);
      BOOST_TEST(rig.news_by_key() == wanted);
    });
  };
  check(tumbling(10ms), "a 0 10=<x>z@9, b 0 10=<y>@9");
  check(session(10ms), "a 1 3=<x>z@3, b 2 2=<y>@2");
}

BOOST_AUTO_TEST_CASE(a_table_is_migrated_with_its_earlier_values_and_deletes) {
  with_seeds(table_of_version(1), {}, [](text_rig& rig) {
    rig.add("table", "a=1@10, a=null@20, a=2@30, b=3@30");
    rig.move_to(40);
    rig.restart(table_of_version(2));
    rig.put("table", "b=4@50, null=null@1000");
    rig.put("in", "null=null@60, a=p@10, a=q@20, a=r@30, b=s@49, b=t@50");
    BOOST_TEST(rig.news() == "a=p+<1>@10, a=q+none@20, a=r+<2>@30, b=s+<3>@49, b=t+4@50");
  });
}

BOOST_AUTO_TEST_CASE(the_records_that_a_join_keeps_are_migrated) {
  with_seeds(join_of_version(within(50ms, 50ms)), {}, [](text_rig& rig) {
    rig.add("left", "a=l@1, c=n@1");
    rig.add("right", "b=s@2");
    rig.move_to(10);
    rig.restart(join_of_version(within(50ms, 50ms), 2));
    rig.add("left", "b=m@20");
    rig.add("right", "a=r@21, a=t@22");
    rig.move_to(100);
    BOOST_TEST(rig.news() == "b=m+<s>@20, a=<l>+r@21, a=<l>+t@22, c=<n>+none@1");
  });
}

BOOST_AUTO_TEST_CASE(a_window_of_a_later_version_or_another_type_is_refused) {
  text_rig rig{windows_of_version(tumbling(10ms), 2)};
  rig.put("in", "a=x@1");
  BOOST_TEST(contains(error_of([&] { rig.restart(windows_of_version(tumbling(10ms), 1)); }), "version 2"));
  const region counts;
  texts(counts).per_window<std::int64_t>({"windows", 2}, tumbling(10ms), [](const auto&, auto& count) { ++count; });
  BOOST_TEST(contains(error_of([&] { rig.restart(counts); }), "version"));
}

BOOST_AUTO_TEST_CASE(changed_sizes_of_windows_are_refused_and_the_old_graph_goes_on) {
  text_rig rig{windows_of_version(tumbling(10ms))};
  rig.put("in", "a=x@1");
  for (const auto& changed : {windows_of_version(tumbling(20ms)), windows_of_version(hopping(10ms, 5ms)),
                              windows_of_version(tumbling(10ms).offset(1ms)),
                              windows_of_version(tumbling(10ms).grace(1ms)), windows_of_version(session(10ms))})
    BOOST_TEST(contains(error_of([&] { rig.restart(changed); }), "windows of 10ms every 10ms from 0ms with grace 0ms"));
  rig.restart(windows_of_version(tumbling(10ms)));
  rig.move_to(10);
  BOOST_TEST(rig.news() == "a 0 10=x@9");
}

BOOST_AUTO_TEST_CASE(changed_bounds_of_a_join_are_refused) {
  text_rig rig{join_of_version(within(1ms, 2ms))};
  rig.move_to(1);
  for (const auto window : {within(2ms, 2ms), within(1ms, 1ms), within(1ms, 2ms).grace(1ms)})
    BOOST_TEST(contains(error_of([&] { rig.restart(join_of_version(window)); }), "from 1ms before to 2ms after"));
}

BOOST_AUTO_TEST_CASE(a_task_refuses_other_inputs_than_those_of_its_checkpoint) {
  text_rig rig{merge_of({"b"})};
  rig.add("in", "k=x@1");
  rig.move_to(5);
  for (const auto& others : std::vector<std::vector<text>>{{}, {"c"}, {"b", "c"}, {"b", "z"}}) {
    const auto reason = error_of([&] { rig.restart(merge_of(others)); });
    BOOST_TEST(contains(reason, "come from the stream b, the stream in, with 1 partition(s), but it now reads"));
    BOOST_TEST(contains(reason, "give the region another name"));
  }
  rig.restart(merge_of({"b"}));
  BOOST_TEST(rig.news() == "k=x@1");
}

BOOST_AUTO_TEST_CASE(stages_without_state_and_the_number_of_workers_may_change) {
  with_seeds(windows_of_version(tumbling(10ms)), {.partitions = 2}, [](text_rig& rig) {
    rig.put("in", "a=x@1/0, b=y@1/1");
    const region changed;
    collect(texts(changed).key_by(own_key), tumbling(10ms), {.name = "windows", .workers = 2})
        .results()
        .to_topic("out");
    rig.restart(changed);
    rig.put("in", "a=z@2/0, null=null@10/0, null=null@10/1");
    BOOST_TEST(rig.news_by_key() == "a 0 10=xz@9, b 0 10=y@9");
  });
}

BOOST_AUTO_TEST_CASE(a_new_stage_with_grace_does_not_open_the_windows_behind_it_again) {
  text_rig rig{windows_of_version(tumbling(10ms))};
  rig.put("in", "a=x@1, null=null@10");
  const region changed;
  const auto input = texts(changed);
  const auto held = without_windows(collect(input, tumbling(1s).grace(1s), {"new"}).results());
  collect(input.merge(held), tumbling(10ms)).results().to_topic("out");
  rig.restart(changed);
  rig.put("in", "a=y@2, null=null@1500");
  BOOST_TEST(rig.news() == "a 0 10=x@9");
  BOOST_TEST(rig.letters() == "a=y");
}

BOOST_AUTO_TEST_CASE(a_rekey_cannot_be_removed_or_renamed_and_no_stage_moves_to_its_other_side) {
  const auto rekeyed_by = [](const text& name, bool has_stage_behind) {
    const region graph;
    const auto input = texts(graph);
    const auto moved = name.empty() ? input : input.rekey(name, own_key);
    obey(has_stage_behind ? moved : input);
    return graph;
  };
  text_rig rig{rekeyed_by("move", false)};
  rig.put("in", "a=x@1");
  for (const auto* name : {"", "other"})
    BOOST_TEST(contains(error_of([&] { rig.restart(rekeyed_by(name, false)); }), "which the region no longer has"));
  BOOST_TEST(contains(error_of([&] { rig.restart(rekeyed_by("move", true)); }), "which other tasks now run"));
  rig.restart(rekeyed_by("move", false));
  BOOST_TEST(rig.texts_of("words") == "a=x");
}

BOOST_AUTO_TEST_CASE(a_stage_does_not_move_from_behind_a_rekey_to_before_it) {
  const auto with_stage = [](bool is_behind) {
    const region graph;
    const auto input = texts(graph);
    const auto moved = input.rekey("move", own_key);
    obey(is_behind ? moved : input);
    return graph;
  };
  text_rig rig{with_stage(true)};
  rig.put("in", "a=x@1");
  BOOST_TEST(contains(error_of([&] { rig.restart(with_stage(false)); }), "which other tasks now run"));
}

BOOST_AUTO_TEST_CASE(a_stage_with_timers_cannot_lose_its_timer_handler) {
  const region before;
  obey(texts(before));
  text_rig rig{before};
  rig.put("in", "a=set:10@1");
  const region after;
  texts(after).per_key<text>({"words"}, obey_words);
  BOOST_TEST(contains(error_of([&] { rig.restart(after); }), "timer handler"));
}

BOOST_AUTO_TEST_SUITE_END()
