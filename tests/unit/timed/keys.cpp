// SPDX-License-Identifier: Apache-2.0
// Keys that change, keys that must meet, and rekeying.
#include "text_rig.hpp"

#include <weir/runtime/kafka/key_hashes.hpp>

using namespace weir;
using namespace weir::test;

namespace {

using key_placer = std::int32_t (*)(std::string_view, std::int32_t);
using weir::detail::kafka::partition_by_crc32;
using weir::detail::kafka::partition_by_fnv1a;
using weir::detail::kafka::partition_by_murmur2;

constexpr std::int32_t placed_partitions = 3;
constexpr std::size_t placed_keys = 30;

std::int32_t partition_by_last_byte(std::string_view key, std::int32_t count) {
  return key.back() % count;
}

/// Gives the number of matches, or the error.
text join_placed_keys(key_placer left, key_placer right, region_options options = {}, bool rekeys_left = false) {
  const region graph{std::move(options)};
  const auto input = rekeys_left ? texts(graph, "left").rekey("move", own_key) : texts(graph, "left");
  input.join({"join"}, texts(graph, "right"), within(5ms, 5ms), pair_up).to_topic("out");
  text_rig rig{graph, {.partitions = placed_partitions}};
  for (std::size_t number = 0; number < placed_keys; ++number) {
    const auto key = std::to_string(number);
    rig.add("left", key + "=l@1/" + std::to_string(left(key, placed_partitions)));
    rig.add("right", key + "=r@1/" + std::to_string(right(key, placed_partitions)));
  }
  const auto reason = error_of([&] { rig.move_to(100); });
  return reason == "nothing was thrown" ? std::to_string(rig.written<text, text>("out").size()) : reason;
}

} // namespace

BOOST_AUTO_TEST_SUITE(timed_keys)

BOOST_AUTO_TEST_CASE(a_changed_key_stops_the_region_at_each_kind_of_keyed_stage) {
  const std::vector<std::function<void(const text_stream&, const text_stream&)>> stages{
      [](auto& changed, auto&) { obey(changed, {"keyed"}); },
      [](auto& changed, auto&) { collect(changed, tumbling(10ms), {"keyed"}); },
      [](auto& changed, auto&) { collect(changed, session(10ms), {"keyed"}); },
      [](auto& changed, auto&) { changed.to_table({"keyed"}); },
      [](auto& changed, auto& same) { std::ignore = changed.join({"keyed"}, same.to_table({"table"}), pair_up); },
      [](auto& changed, auto& same) { std::ignore = same.join({"keyed"}, changed, within(1ms, 1ms), pair_up); }};
  for (const auto& add_stage : stages) {
    const region graph{{.when_quiet = keep_waiting}};
    const auto input = texts(graph);
    add_stage(input.key_by(value_as_key), input);
    text_rig rig{graph};
    rig.put("in", "a=a@1");
    const auto reason = error_of([&] { rig.put("in", "a=b@2"); });
    BOOST_TEST(contains(reason, "the stage 'keyed' gets a record whose key was changed"));
    BOOST_TEST(contains(reason, "put a rekey before the stage"));
  }
}

BOOST_AUTO_TEST_CASE(a_key_that_a_handler_emits_counts_as_changed_unless_it_is_that_of_its_cause) {
  const region graph;
  const auto swap = [](const text_record& next, text_output& out) { out.emit(next.value, next.key); };
  obey(texts(graph).transform({"swap"}, swap));
  text_rig rig{graph};
  rig.put("in", "a=a@1");
  BOOST_TEST(contains(error_of([&] { rig.put("in", "a=b@2"); }), "whose key was changed"));
}

BOOST_AUTO_TEST_CASE(taking_a_window_off_a_key_is_a_change_if_the_window_has_placed_the_record) {
  const region graph;
  obey(without_windows(graph.stream_of<windowed<text>, text>("in")));
  text_rig rig{graph};
  BOOST_TEST(contains(error_of([&] { rig.put("in", "a 0 10=x@1"); }), "whose key was changed"));
}

BOOST_AUTO_TEST_CASE(in_each_task_gives_partial_results_that_a_rekey_combines) {
  const region graph;
  const auto parts = collect(texts(graph).key_by(value_as_key).in_each_task(), tumbling(10ms).grace(5ms), {"parts"});
  parts.results().to_topic("parts");
  collect(without_windows(parts.results()).rekey("move", own_key), tumbling(10ms)).results().to_topic("out");
  with_seeds(graph, {.partitions = 2, .members = 2}, [](text_rig& rig) {
    rig.add("in", "a=x@1/0, b=x@2/0, c=x@3/1, d=x@4/1");
    rig.move_to(15);
    BOOST_TEST(rig.news("parts") == "x 0 10=xx@9, x 0 10=xx@9");
    BOOST_TEST(rig.news() == "x 0 10=xxxx@9");
  });
}

BOOST_AUTO_TEST_CASE(inputs_meet_if_one_known_partitioner_has_placed_all_their_keys) {
  for (const key_placer place : {partition_by_murmur2, partition_by_crc32, partition_by_fnv1a})
    BOOST_TEST(join_placed_keys(place, place) == std::to_string(placed_keys));
}

BOOST_AUTO_TEST_CASE(mixed_partitioners_stop_the_region) {
  BOOST_TEST(contains(join_placed_keys(partition_by_murmur2, partition_by_crc32), "equal keys may never meet"));
  BOOST_TEST(contains(join_placed_keys(partition_by_crc32, partition_by_crc32, {}, true), "equal keys may never meet"));
  BOOST_TEST(join_placed_keys(partition_by_crc32, partition_by_murmur2, {}, true) == std::to_string(placed_keys));
}

BOOST_AUTO_TEST_CASE(an_unknown_partitioner_needs_trust_partitioner) {
  constexpr key_placer place = partition_by_last_byte;
  BOOST_TEST(contains(join_placed_keys(place, place), "set trust_partitioner"));
  BOOST_TEST(join_placed_keys(place, place, {.trust_partitioner = true}) == std::to_string(placed_keys));
}

BOOST_AUTO_TEST_CASE(a_fast_sender_makes_no_record_of_a_slow_one_late) {
  const region graph;
  collect(texts(graph).rekey("move", own_key), tumbling(10ms)).results().to_topic("out");
  with_seeds(graph, {.partitions = 2, .members = 2}, [](text_rig& rig) {
    rig.put("in", "a=x@2/0, a=z@500/0");
    rig.restart();
    rig.put("in", "a=w@1/1, a=y@3/1, null=null@10/1");
    BOOST_TEST(rig.news() == "a 0 10=wxy@9");
    BOOST_TEST(rig.letters() == "");
  });
}

BOOST_AUTO_TEST_CASE(the_late_records_behind_a_rekey_are_the_same_for_any_members_and_workers) {
  for (const std::uint32_t count : {1U, 3U}) {
    const region graph;
    const auto windows =
        collect(texts(graph).rekey({"move", 4}, own_key), tumbling(10ms), {.name = "windows", .workers = count});
    windows.results().to_topic("out");
    windows.late().to_topic("late");
    with_seeds(graph, {.partitions = 3, .members = static_cast<std::int32_t>(count)}, [](text_rig& rig) {
      rig.add("in", "a=p@1/0, b=q@12/0, a=r@9/0, a=s@4/1, b=t@25/1, b=u@19/1, c=v@21/1, a=w@8/2, a=x@7/2");
      rig.move_to(100);
      BOOST_TEST(rig.news_by_key("late") == "a=r@9, b=u@19");
      BOOST_TEST(rig.news_by_key() == "a 0 10=pswx@9, b 10 20=q@19, b 20 30=t@29, c 20 30=v@29");
    });
  }
}

BOOST_AUTO_TEST_CASE(a_rekey_keeps_nulls_empty_texts_times_and_headers) {
  const region graph;
  texts(graph).rekey("move", value_as_key).to_topic("out");
  text_rig rig{graph};
  const std::vector<header> headers{{"h", "1"}, {"h", std::nullopt}};
  rig.send<text, text>("in", {{.key = "a", .value = "x", .timestamp = time_at(9), .headers = headers}});
  rig.put("in", "a=null@2, a=@3");
  BOOST_TEST(rig.news() == "x=x@9, null=null@2, =@3");
  BOOST_TEST((rig.written<text, text>("out").at(0).headers == headers));
  BOOST_TEST((rig.written<text, text>("out").at(1).headers.empty()));
}

BOOST_AUTO_TEST_CASE(a_rekey_takes_its_partitions_from_its_options_or_its_join_or_its_source) {
  const auto count_tasks = [](const rekey_options& options, bool is_joined) {
    const region graph;
    const auto moved = texts(graph).rekey(options, own_key);
    (is_joined ? moved.merge(texts(graph, "other")) : moved).to_topic("out");
    text_rig rig{graph, {.partitions = 2, .partitions_of = {{"other", 3}}}};
    rig.settle();
    return rig.status().tasks.size() - 2;
  };
  BOOST_TEST(count_tasks("move", false) == 2U);
  BOOST_TEST(count_tasks("move", true) == 3U);
  BOOST_TEST(count_tasks({"move", 5}, false) == 5U);
}

BOOST_AUTO_TEST_CASE(a_rekeyed_record_sees_the_updates_of_a_table_up_to_its_time) {
  const region graph{{.when_quiet = keep_waiting}};
  const auto moved = texts(graph, "in", {.max_delay = 30ms}).rekey("move", value_as_key);
  moved.left_join({"join"}, graph.table_of<text, text>("table"), pair_or_none).to_topic("out");
  with_seeds(graph, {.partitions = 2}, [](text_rig& rig) {
    rig.put("in", "k=a@50, k=a@25");
    rig.put("table", "a=1@21, a=2@50, a=3@51");
    rig.move_to(100);
    BOOST_TEST(rig.news() == "a=a+2@50, a=a+1@25");
    BOOST_TEST(rig.letters() == "");
  });
}

BOOST_AUTO_TEST_CASE(a_record_that_another_program_has_put_into_a_rekey_topic_is_set_aside_once) {
  const region graph;
  texts(graph).rekey("move", own_key).to_topic("out");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.put("in", "a=x@1");
    rig.put(rig.status().tasks.at(1).source.topic, "a=stray@2");
    rig.restart();
    rig.put("in", "a=y@3");
    BOOST_TEST(rig.news() == "a=x@1, a=y@3");
    BOOST_TEST(rig.letters() == "a=stray");
  });
}

BOOST_AUTO_TEST_CASE(a_key_decoder_of_one_input_must_not_keep_equal_keys_apart) {
  const auto without_prefix = [](std::string_view bytes, text& out) {
    return codec<text>::decode(bytes.substr(3), out);
  };
  const region graph;
  const auto left = texts(graph, "left", {.codecs = {.key = without_prefix}});
  left.join({"join"}, texts(graph, "right"), within(5ms, 5ms), pair_up).to_topic("out");
  text_rig rig{graph, {.partitions = placed_partitions}};
  for (std::size_t number = 0; number < placed_keys; ++number) {
    rig.add("left", "id-" + std::to_string(number) + "=l@1");
    rig.add("right", std::to_string(number) + "=r@1");
  }
  BOOST_TEST(contains(error_of([&] { rig.move_to(100); }), "equal keys may never meet"));
}

BOOST_AUTO_TEST_SUITE_END()
