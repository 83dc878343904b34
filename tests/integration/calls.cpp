// SPDX-License-Identifier: Apache-2.0
// The calls that need no actor: consume, open_reader, commands, a listener function, views and futures.
#include "support/fixture.hpp"

#include <weir/weir.hpp>

using namespace weir;
using namespace weir::test;

namespace {

using text = std::string;

text describe(const record_view& next) {
  text all = text{next.key.value_or("null")} + '=' + text{next.value.value_or("null")};
  for (const auto& [name, value] : next.headers)
    all += ' ' + text{name} + ':' + text{value.value_or("null")};
  return all + ';';
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(calls, fixture)

BOOST_AUTO_TEST_CASE(consume_retries_commits_and_gives_the_outcome) {
  make_topic(1, 5);
  options.until_end = true;
  offsets seen;
  must(consume<text, text>(options, [&seen](const text_record& next) {
    seen.push_back(next.offset.value);
    return seen.size() == 3 ? verdict::retry("once") : verdict::done();
  }));
  CHECK_SAME(seen, (offsets{0, 1, 2, 2, 3, 4}));
  CHECK_SAME(committed(), offsets{5});
  kafka.fill(topic, 1, 1);
  const auto reject = [](const text_record&) { return verdict::reject("never"); };
  BOOST_TEST(fails_with(consume<text, text>(options, reject), errc::record_failed, "never"));
  CHECK_SAME(committed(), offsets{5});
  options.topics = {unique_name("missing")};
  BOOST_TEST(fails_with(consume<text, text>(options, reject), errc::unknown_topic, options.topics.front()));
}

BOOST_AUTO_TEST_CASE(a_reader_with_its_own_system_moves_seeks_and_commits_what_is_done) {
  make_topic(1, 10);
  {
    auto opened = must(open_reader<text, text>(options));
    BOOST_TEST(opened.next()->offset == offset{0});
    auto moved = std::move(opened);
    BOOST_TEST(moved.next()->offset == offset{1});
    must(moved.consumer().seek({topic, 0}, offset{7}));
    BOOST_TEST(moved.next()->offset == offset{7});
    BOOST_TEST(moved.next()->offset == offset{8});
  }
  CHECK_SAME(committed(), offsets{8});
  const decoder<std::size_t> length = [](std::string_view bytes, std::size_t& out) -> expected<void> {
    out = bytes.size();
    return {};
  };
  auto lengths = must(open_reader<text, std::size_t>(options, {.value = length}));
  BOOST_TEST(*lengths.next()->value == 5U);
  must(lengths.close());
  CHECK_SAME(committed(), offsets{9});
}

BOOST_AUTO_TEST_CASE(plain_calls_subscribe_pause_resume_seek_and_commit) {
  make_topic(1, 3);
  use_control_input();
  options.properties["auto.offset.reset"] = "earliest";
  const sink receiver{system};
  const auto source = spawn(receiver);
  must(source.subscribe({topic}));
  AWAIT(is_done_at(source, {3}));
  must(source.commit());
  CHECK_SAME(committed(), offsets{3});
  must(source.pause());
  must(source.seek({topic, all_partitions}, place::beginning()));
  CHECK_SAME(committed(), offsets{0});
  AWAIT(all_in_state(source, partition_state::paused));
  CHECK_SAME(receiver.seen(), range(0, 3));
  must(source.resume({{topic, 0}}));
  AWAIT(is_done_at(source, {3}));
  CHECK_SAME(receiver.seen(), range(0, 3) + range(0, 3));
  must(source.unsubscribe({topic}));
  AWAIT(open_partitions(source).empty());
  CHECK_SAME(committed(), offsets{3});
}

BOOST_AUTO_TEST_CASE(a_function_may_command_the_consumer_that_calls_it) {
  make_topic(1, 5);
  options.until_end = true;
  offsets seen;
  const auto source = must(try_spawn());
  source.for_each([&](const text_record& next) {
    seen.push_back(next.offset.value);
    if (next.offset != offset{1})
      return expected<void>{};
    return source.pause()
        .and_then([&] { return source.commit(); })
        .and_then([&] { return source.seek({topic, 0}, offset{4}); })
        .and_then([&] { return source.resume(); });
  });
  must(source.wait());
  CHECK_SAME(seen, (offsets{0, 1, 4}));
}

BOOST_AUTO_TEST_CASE(a_call_that_would_wait_for_its_own_caller_fails_at_once) {
  make_topic(1, 1);
  use_control_input();
  options.properties["auto.offset.reset"] = "earliest";
  std::vector<expected<void>> outcomes;
  std::optional<text_consumer> source;
  options.on_assignment = [&](const assignment_event& event) {
    if (event.change == assignment_change::assigned)
      outcomes.push_back(source->seek({topic, 0}, offset{0}));
  };
  source.emplace(must(try_spawn()));
  source->for_each([&](const text_record&) {
    outcomes.push_back(source->unsubscribe({topic}));
    outcomes.push_back(source->stop());
  });
  must(source->subscribe({topic}));
  must(source->wait());
  BOOST_TEST(fails_with(outcomes.at(0), errc::invalid_command, "return start_offsets"));
  BOOST_TEST(fails_with(outcomes.at(1), errc::invalid_command, "from another thread"));
  BOOST_TEST(fails_with(outcomes.at(2), errc::invalid_command, "request_stop"));
  CHECK_SAME(committed(), offsets{1});
}

BOOST_AUTO_TEST_CASE(a_listener_function_hears_each_change_and_may_give_offsets) {
  make_topic(1, 5);
  options.until_end = true;
  std::vector<assignment_change> changes;
  options.on_assignment = [&changes](const assignment_event& event) {
    changes.push_back(event.change);
    return start_offsets{{{event.partitions.at(0), offset{3}}}};
  };
  offsets seen;
  must(consume<text, text>(options, [&seen](const text_record& next) { seen.push_back(next.offset.value); }));
  CHECK_SAME(seen, range(3, 5));
  BOOST_CHECK(changes == (std::vector{assignment_change::assigned, assignment_change::revoked}));
  const listener second{system};
  BOOST_CHECK_THROW(must(try_spawn()).notify(second.handle()), std::invalid_argument);
  BOOST_TEST(fails_with(spawn_region(system, options, region{}), errc::invalid_option, "on_assignment"));
}

BOOST_AUTO_TEST_CASE(nothing_is_delivered_if_the_listener_function_fails) {
  make_topic(1, 5);
  options.max_restarts = 0;
  const assignment_listener throws = [](const assignment_event&) { throw std::runtime_error{"no database"}; };
  const assignment_listener fails = [](const assignment_event&) -> expected<void> {
    return fail(errc::unreachable, "no database");
  };
  for (const auto& failing : {throws, fails}) {
    options.on_assignment = failing;
    int handled = 0;
    const auto outcome = consume<text, text>(options, [&handled](const text_record&) { ++handled; });
    BOOST_TEST(fails_with(outcome, errc::actor_failed, "no database"));
    BOOST_TEST(handled == 0);
  }
}

BOOST_AUTO_TEST_CASE(views_give_all_parts_of_a_record_also_after_interceptors) {
  make_topic(1);
  kafka.produce(topic, {{"tea", "ann", 0, 1234, {{"a", "1"}, {"a", std::nullopt}}}, {std::nullopt}, {"", ""}});
  options.until_end = true;
  options.group_id.clear();
  text all;
  const auto note = [&](const record_view& next) {
    all += describe(next);
    if (next.offset == offset{0} && next.topic == topic && next.timestamp == timestamp{1234ms})
      all += "first;";
  };
  must(consume<text, double>(options, note)); // No value is a double, so decoding would fail.
  BOOST_TEST(all == "ann=tea a:1 a:null;first;null=null;=;");
  all.clear();
  options.interceptors = {[](text_record& next) {
    next.value = text(20, 'x');
    return next.key.has_value();
  }};
  must(consume<text, text>(options, note));
  BOOST_TEST(all == "ann=" + text(20, 'x') + " a:1 a:null;first;=" + text(20, 'x') + ';');
}

BOOST_AUTO_TEST_CASE(a_view_of_a_claim_check_is_not_taken_for_an_empty_value) {
  make_topic(1);
  kafka.produce(topic, {{"", "ann", 0, 0, {{"weir.claim", "file"}}}});
  options.until_end = true;
  BOOST_TEST(fails_with(consume<text, text>(options, [](const record_view&) {}), errc::record_failed, "claim-check"));
}

BOOST_AUTO_TEST_CASE(futures_get_their_results_also_after_the_producer_is_destroyed) {
  make_topic(1);
  std::vector<std::future<expected<delivered>>> sent;
  sent.reserve(100);
  {
    const auto target =
        must(spawn_producer(system, {.brokers = kafka.address(), .topic = topic, .logger = log.logger()}));
    auto refused = target.send_async(std::move(record_set{}.add(outgoing<text, text>{.value = "a", .partition = 9})));
    const auto outcome = refused.get();
    BOOST_REQUIRE(!outcome);
    BOOST_TEST(fails_with(target.flush(), outcome.error().code, outcome.error().message));
    while (sent.size() < 100)
      sent.push_back(target.send_async(outgoing<text, text>{.value = "b"}));
  }
  offsets written;
  written.reserve(sent.size());
  for (auto& next : sent)
    written.push_back(must(next.get()).offset.value);
  CHECK_SAME(written, range(0, 100));
}

BOOST_AUTO_TEST_SUITE_END()
