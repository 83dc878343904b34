// SPDX-License-Identifier: Apache-2.0
// How a pool retries records, and tells a bad record from an outage and from a sick node.
#include "support/other_node.hpp"
#include "support/pool_fixture.hpp"

using namespace weir;
using namespace weir::test;

namespace {

using std::chrono::steady_clock;

struct pool_retry_fixture : pool_fixture {
  void use_dead_letters() { options.dead_letter_topic = kafka.create_topic(1); }

  /// Notes the time of a call, and returns how many there have been.
  std::size_t note_call() {
    const std::scoped_lock lock{mutex};
    calls.push_back(steady_clock::now());
    return calls.size();
  }

  std::vector<steady_clock::time_point> calls;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(pool_retries, pool_retry_fixture)

BOOST_AUTO_TEST_CASE(a_retry_waits_as_its_handler_or_the_consumer_says_and_knows_its_number) {
  make_keyed(1, 2, 1);
  options.retry_backoff = 150ms;
  options.max_retry_backoff = 150ms;
  offsets numbers;
  const auto workers = make_pool([&](const text_record& /*next*/, const attempt& current) {
    numbers.push_back(current.number);
    const auto count = note_call();
    if (count == 1)
      return verdict::retry_after(400ms);
    return count < 4 ? verdict::try_later("away") : verdict::done();
  });
  const auto consumer = feed(workers);
  AWAIT(is_done_at(consumer, {2}));
  CHECK_SAME(numbers, (offsets{1, 2, 3, 4, 1}));
  BOOST_CHECK(calls.at(1) - calls.at(0) >= 400ms && calls.at(2) - calls.at(1) >= 150ms);
  AWAIT(consumer.status().counters.retries == 3 && consumer.status().counters.handler_calls == 5);
}

BOOST_AUTO_TEST_CASE(a_consumer_without_a_pool_waits_as_its_handler_says_too) {
  make_topic(1, 1);
  options.until_end = true;
  const auto consumer = must(try_spawn());
  consumer.for_each(
      [&](const text_record&) { return note_call() == 1 ? verdict::retry_after(400ms) : verdict::done(); });
  must(consumer.wait());
  BOOST_CHECK(calls.size() == 2 && calls[1] - calls[0] >= 400ms);
  BOOST_TEST(consumer.status().counters.retries == 1U);
}

BOOST_AUTO_TEST_CASE(without_order_a_waiting_record_holds_up_no_other) {
  make_topic(1, 3000);
  settings.order = pool_order::none;
  const auto workers = make_pool([&](const text_record& next) {
    return next.offset.value % 500 == 250 ? verdict::try_later("away", 1h) : finish(next);
  });
  const auto consumer = feed(workers);
  AWAIT(handled == 2994 && consumer.status().gauges.waiting_records == 6);
  AWAIT(consumer.status().gauges.oldest_record_micros > 0 && consumer.status().partitions.at(0).pending == 6);
}

BOOST_AUTO_TEST_CASE(a_dead_letter_waits_for_no_other_key_and_is_written_once) {
  make_keyed(1, 100, 10);
  use_dead_letters();
  for (const bool is_out : {true, false}) {
    const auto workers = make_pool([&](const text_record& next) {
      if (next.offset.value == 0 && is_out)
        return verdict::try_later("away", 1h);
      return next.offset.value == 55 ? verdict::reject("never") : finish(next);
    });
    const auto consumer = feed(workers);
    AWAIT(is_out ? consumer.status().counters.dead_letters == 1 : is_done_at(consumer, {100}));
    must(consumer.stop());
  }
  BOOST_TEST(has_finished_once_in_order(99));
  BOOST_TEST(read_topic(options.dead_letter_topic).size() == 1U);
}

BOOST_AUTO_TEST_CASE(retries_count_against_the_rate_limit) {
  make_topic(1);
  options.retry_backoff = 1ms;
  const auto workers = make_pool([&](const text_record& next, const attempt& current) {
    note_call();
    return current.number < 4 ? verdict::retry("flaky") : finish(next);
  });
  const auto consumer = feed(workers);
  must(consumer.apply(rate_limit_request{100}));
  kafka.fill(topic, 1, 30);
  AWAIT(handled == 30);
  BOOST_TEST(calls.size() == 120U);
  BOOST_CHECK(calls.back() - calls.front() >= 1s); // 1.2 s, less a slice and the slack.
}

BOOST_AUTO_TEST_CASE(an_outage_is_probed_and_makes_no_dead_letter_but_a_bad_record_still_does) {
  make_keyed(1, 1000, 200);
  use_dead_letters();
  options.retry_backoff = 5ms;
  std::atomic<bool> is_out = true;
  std::atomic<int> failures = 0;
  const auto workers = make_pool([&](const text_record& next) {
    failures += is_out ? 1 : 0;
    return is_out || next.offset.value == 500 ? verdict::retry("refused") : finish(next);
  });
  const auto consumer = feed(workers);
  AWAIT(log.has("nearly all records fail, so the pool tries only one now and then"));
  const auto begun = steady_clock::now();
  BOOST_TEST(holds_for(1s, [&] { return consumer.status().counters.dead_letters == 0; }));
  BOOST_TEST(failures < 40 + (steady_clock::now() - begun) / 25ms);
  BOOST_TEST(consumer.status().nodes.at(0).is_set_aside);
  is_out = false;
  AWAIT(is_done_at(consumer, {1000}));
  BOOST_TEST(has_finished_once_in_order(999));
  const auto letters = read_topic(options.dead_letter_topic);
  BOOST_CHECK(letters.size() == 1 && letters.at(0).headers.at(2).value == "500");
}

BOOST_AUTO_TEST_CASE(a_run_of_bad_records_hides_no_sound_one_and_max_outage_ends_a_run_that_looks_like_an_outage) {
  make_keyed(1, 300, 300);
  use_dead_letters();
  options.retry_backoff = 1ms;
  options.max_outage = 1s;
  const auto workers = make_pool([&](const text_record& next) {
    return next.offset.value < 50 || next.offset.value >= 290 ? verdict::retry("bad") : finish(next);
  });
  const auto consumer = feed(workers);
  AWAIT(is_done_at(consumer, {300}));
  BOOST_TEST(has_finished_once_in_order(240));
  BOOST_TEST(consumer.status().counters.dead_letters == 60U);
}

BOOST_AUTO_TEST_CASE(a_node_that_fails_what_others_finish_is_set_aside_and_costs_no_attempt) {
  make_topic(1);
  use_dead_letters();
  options.max_attempts = 1;
  other_node source;
  other_node guest;
  std::atomic<bool> is_sick = true;
  std::atomic<int> recovered = 0;
  const auto workers = must(spawn_pool<std::string, std::string>(source.system, {.workers = 2, .logger = log.logger()},
                                                                 [&](const text_record& next) {
                                                                   work_for(1ms);
                                                                   return finish(next);
                                                                 }));
  const auto sick = join_pool<std::string, std::string>(
      guest.system, {.address = std::to_string(must(workers.listen("0"))), .workers = 2, .logger = log.logger()},
      [&](const text_record& next) {
        recovered += is_sick ? 0 : 1;
        return is_sick ? verdict::retry("no template") : finish(next);
      });
  const auto consumer = must(spawn_consumer<std::string, std::string>(source.system, options));
  workers.read(consumer);
  AWAIT(consumer.status().gauges.nodes == 1);
  std::vector<input> records;
  records.reserve(1000);
  while (records.size() < 1000)
    records.push_back({"value", std::to_string(records.size() % 100)});
  kafka.produce(topic, records);
  AWAIT(is_done_at(consumer, {1000}));
  BOOST_TEST(has_finished_once_in_order(1000));
  const auto nodes = consumer.status().nodes;
  BOOST_REQUIRE(nodes.size() == 2U);
  BOOST_CHECK(nodes[0].name == "local" && nodes[0].errors == 0 && !nodes[0].is_set_aside);
  BOOST_CHECK(nodes[1].is_set_aside && nodes[1].errors > 0 && nodes[1].last_error == "no template");
  is_sick = false;
  const auto produce = [&] { return kafka.produce(topic, {{"value", "k"}}), true; };
  AWAIT(produce() && recovered > 0 && !consumer.status().nodes.at(1).is_set_aside);
  BOOST_TEST(consumer.status().counters.dead_letters == 0U);
}

BOOST_AUTO_TEST_SUITE_END()
