// SPDX-License-Identifier: Apache-2.0
// Records and timers that fail, malformed records, and interceptors.
#include "text_rig.hpp"

using namespace weir;
using namespace weir::test;

namespace {

/// The first branch handles each record before the second one can fail.
region two_branches(bool has_rekey) {
  const region graph{{.max_resets = 3}};
  const auto input = has_rekey ? texts(graph).rekey("move", own_key) : texts(graph);
  input.to_topic("copies");
  obey(input).to_topic("out");
  return graph;
}

expected<void> decode_unless_garbage(std::string_view bytes, text& out) {
  out = bytes;
  return bytes == "garbage" ? fail(errc::malformed_record, "it is garbage") : expected<void>{};
}

region with_strict_decoder() {
  const region graph;
  texts(graph, "in", {.codecs = {.value = decode_unless_garbage}}).to_topic("out");
  return graph;
}

} // namespace

BOOST_AUTO_TEST_SUITE(timed_failures)

BOOST_AUTO_TEST_CASE(a_record_that_fails_leaves_no_state_timer_or_output_but_moves_the_clock) {
  for (const bool has_rekey : {false, true}) {
    for (const text failure : {"reject", "throw"}) {
      with_seeds(two_branches(has_rekey), {.consumer = {.max_attempts = 2}}, [&](text_rig& rig) {
        const auto bad = "a=bad set:30 show " + failure;
        rig.put("in", "a=x set:10@1, " + bad + "@20, a=y show clock@2");
        rig.move_to(100);
        BOOST_TEST(rig.news() == "a=timer(x)@10, a=xy@2, a=20@2");
        BOOST_TEST(rig.news("copies") == "a=x set:10@1, a=y show clock@2");
        BOOST_TEST(rig.letters() == bad);
        BOOST_TEST(contains(rig.letter_headers(0), "in the stage 'words': "));
        BOOST_TEST(contains(rig.letter_headers(0), "it was told to " + failure));
        BOOST_TEST((rig.letter_headers(0).find("redrive") != text::npos) == has_rekey);
      });
    }
  }
}

BOOST_AUTO_TEST_CASE(a_record_that_fails_sends_nothing_through_a_rekey) {
  const region graph;
  const auto input = texts(graph);
  input.rekey("move", own_key).to_topic("out");
  obey(input);
  with_seeds(graph, {.consumer = {.max_attempts = 2}}, [](text_rig& rig) {
    rig.put("in", "a=x@1, a=reject@2, a=y@3, a=throw@4, a=z@5");
    BOOST_TEST(rig.news() == "a=x@1, a=y@3, a=z@5");
    BOOST_TEST(rig.letters() == "a=reject, a=throw");
  });
}

BOOST_AUTO_TEST_CASE(a_rejection_in_the_first_stage_with_state_needs_no_reset) {
  const region graph;
  obey(texts(graph)).to_topic("out");
  text_rig rig{graph};
  rig.put("in", "a=bad set:5 show reject@1, a=x show@9");
  BOOST_TEST(rig.news() == "a=x@9");
  BOOST_TEST(rig.status().counters.resets == 0U);
  BOOST_TEST(rig.status().counters.dead_letters == 1U);
}

BOOST_AUTO_TEST_CASE(a_rejected_record_opens_no_window_and_merges_no_sessions) {
  const region hops;
  collect(texts(hops), hopping(20ms, 10ms).grace(100ms)).results().to_topic("out");
  const region sessions;
  collect(texts(sessions), session(10ms).grace(100ms)).results().to_topic("out");
  const auto check = [](const region& graph, const text& wanted) {
    with_seeds(graph, {}, [&wanted](text_rig& rig) {
      rig.put("in", "a=x@0, a=z@20, a=reject@10, b=reject@10, null=null@1000");
      BOOST_TEST(rig.news() == wanted);
      BOOST_TEST(rig.letters() == "a=reject, b=reject");
    });
  };
  check(hops, "a -10 10=x@9, a 0 20=x@19, a 10 30=z@29, a 20 40=z@39");
  check(sessions, "a 0 0=x@0, a 20 20=z@20");
}

BOOST_AUTO_TEST_CASE(a_record_that_is_rejected_behind_a_join_has_matched_nothing) {
  const region graph;
  const auto left = texts(graph, "left");
  obey(left.left_join({"join"}, texts(graph, "right"), within(5ms, 5ms), pair_or_none)).to_topic("out");
  with_seeds(graph, {}, [](text_rig& rig) {
    rig.add("left", "a=l@1, a=m@3");
    rig.add("right", "a=r reject@2");
    rig.move_to(100);
    BOOST_TEST(rig.texts_of("words") == "a=l+nonem+none");
    BOOST_TEST(rig.letters() == "a=r reject");
  });
}

BOOST_AUTO_TEST_CASE(a_handler_that_fails_once_gets_its_record_again_and_counts_it_once) {
  const region graph;
  const auto failures = std::make_shared<int>(0);
  const auto fail_first = [failures](const timer<text>& due, text& state, text_output& out) {
    out.emit(due.key, state += 't');
    return ++*failures == 1 ? verdict::retry("not yet") : verdict::done();
  };
  texts(graph).per_key<text>({"words"}, obey_words, fail_first).to_topic("out");
  text_rig rig{graph};
  rig.put("in", "a=x set:5 show@1, a=y show@9");
  BOOST_TEST(rig.news() == "a=x@1, a=xt@5, a=xty@9");
  BOOST_TEST(rig.status().counters.resets == 1U);
}

BOOST_AUTO_TEST_CASE(without_a_dead_letter_topic_a_rejection_stops_the_region_before_the_record) {
  for (const bool has_rekey : {false, true}) {
    text_rig rig{two_branches(has_rekey), {}, dead_letters::nowhere};
    rig.put("in", "a=x@1");
    BOOST_TEST(contains(error_of([&] { rig.put("in", "a=reject@2, a=y@3"); }), "it was told to reject"));
    BOOST_TEST(contains(error_of([&] { rig.restart(); }), "it was told to reject"));
    BOOST_TEST(rig.news("copies") == "a=x@1");
  }
}

BOOST_AUTO_TEST_CASE(a_timer_that_keeps_failing_stops_the_region_and_is_named) {
  for (const bool has_rekey : {false, true}) {
    for (const auto* words : {"a=! set:10@1", "a=? set:10@1", "a=! wall:10@1", "a=? wall:10@1"}) {
      BOOST_TEST_CONTEXT(words << ", rekey " << has_rekey) {
        text_rig rig{two_branches(has_rekey), {.consumer = {.max_attempts = 2}}};
        rig.put("in", words);
        const auto reason = error_of([&] {
          rig.put("in", "b=x@10");
          rig.advance_wall_clock(10ms);
        });
        BOOST_TEST(contains(reason, "at the timer of the stage 'words' for 1970-01-01T"));
        BOOST_TEST(contains(reason, "it was told to"));
        BOOST_TEST(rig.news() + rig.letters() == "");
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_time_outside_the_years_fails_the_record_that_gave_it) {
  text_rig rig{two_branches(false), {.consumer = {.max_attempts = 1}}};
  rig.put("in", "a=set:253402300800000@1, a=show:-62135596800001@2");
  for (const std::size_t index : {0U, 1U})
    BOOST_TEST(contains(rig.letter_headers(index), "is outside the years 1 to 9999"));
}

BOOST_AUTO_TEST_CASE(a_malformed_record_moves_no_clock_and_goes_where_on_malformed_says) {
  for (const auto policy : {on_malformed::automatic, on_malformed::drop}) {
    with_seeds(with_strict_decoder(), {.consumer = {.on_malformed = policy}}, [policy](text_rig& rig) {
      rig.put("in", "a=x@1, a=garbage@50, a=y@2");
      BOOST_TEST(rig.news() == "a=x@1, a=y@2");
      BOOST_TEST(rig.watermark() == 2);
      BOOST_TEST(rig.letters() == (policy == on_malformed::drop ? "" : "a=garbage"));
    });
  }
  text_rig rig{with_strict_decoder(), {.consumer = {.on_malformed = on_malformed::stop}}};
  BOOST_TEST(contains(error_of([&] { rig.put("in", "a=garbage@50, a=y@2"); }), "it is garbage"));
  BOOST_TEST(rig.news() + rig.letters() == "");
}

BOOST_AUTO_TEST_CASE(interceptors_run_once_before_the_time_is_read_and_not_on_a_rekey_topic) {
  const interceptor mark = [](raw_message& next) -> expected<bool> {
    if (next.value == "garbage")
      return fail(errc::malformed_record, "it is garbage");
    const bool is_kept = next.value != "skip";
    next.key = next.key.value_or("") + '\'';
    next.value = next.value.value_or("") + '0';
    return is_kept;
  };
  const region graph;
  const auto input = texts(graph, "in", {.time = [](const text& value) { return std::stoll(value); }});
  collect(input.rekey("move", own_key), tumbling(100ms)).updates().to_topic("out");
  with_seeds(graph, {.consumer = {.interceptors = {mark}}}, [](text_rig& rig) {
    rig.put("in", "a=1@1, a=skip@2, a=garbage@3, a=2@4");
    BOOST_TEST(rig.news() == "a' 0 100=10@99, a' 0 100=1020@99");
    BOOST_TEST(rig.letters() == "a=garbage");
    BOOST_TEST(rig.watermark() == 20);
  });
}

BOOST_AUTO_TEST_CASE(a_rejection_behind_without_time_stops_the_region) {
  const region graph;
  const auto input = texts(graph);
  input.to_topic("out");
  input.without_time().per_key<text>({"plain"}, append_value);
  text_rig rig{graph};
  const auto reason = error_of([&] { rig.put("in", "a=reject@1"); });
  BOOST_TEST(contains(reason, "it was told to reject"));
  BOOST_TEST(contains(reason, "without_time"));
  BOOST_TEST(rig.news() + rig.letters() == "");
}

BOOST_AUTO_TEST_SUITE_END()
