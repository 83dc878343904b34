// SPDX-License-Identifier: Apache-2.0
// Priorities inside a pool, and the commands that steer one.
#include "support/pool_fixture.hpp"

using namespace weir;
using namespace weir::test;

BOOST_FIXTURE_TEST_SUITE(pool_commands, pool_fixture)

BOOST_AUTO_TEST_CASE(the_next_free_worker_takes_the_urgent_record_before_those_that_the_pool_holds) {
  make_keyed(1, 5000, 5000);
  const auto urgent = kafka.create_topic(1);
  options.priorities = {{std::exchange(options.topics, {}).at(0), 1}, {urgent, 2}};
  options.priority_mode = priority_mode::strict;
  settings.workers = 2;
  std::atomic<int> allowed = 0;
  std::atomic<int> begun = 0;
  std::atomic<int> urgent_place = 0;
  const auto workers = make_pool([&](const text_record& next, const std::stop_token& stop) {
    const auto place = ++begun;
    if (next.topic == urgent)
      urgent_place = place;
    eventually([&] { return allowed >= place || stop.stop_requested(); });
  });
  const auto consumer = feed(workers);
  AWAIT(begun == 2);
  kafka.produce(urgent, {{"now"}});
  AWAIT(std::ranges::any_of(consumer.status().partitions,
                            [&](const auto& next) { return next.source.topic == urgent && next.pending == 1; }));
  BOOST_TEST(holds_for(300ms, [&] { return begun == 2; }));
  allowed = 1;
  AWAIT(begun == 3);
  BOOST_TEST(urgent_place == 3);
  must(consumer.stop());
}

BOOST_AUTO_TEST_CASE(weights_hold_inside_a_pool) {
  make_keyed(1, 2000, 2000);
  const auto heavy = kafka.create_topic(1);
  kafka.fill(heavy, 1, 2000);
  options.priorities = {{std::exchange(options.topics, {}).at(0), 1}, {heavy, 3}};
  settings.workers = 4;
  std::atomic<bool> is_open = false;
  std::atomic<int> begun = 0;
  std::atomic<int> heavy_ones = 0;
  const auto workers = make_pool([&](const text_record& next) {
    heavy_ones += ++begun <= 200 && next.topic == heavy ? 1 : 0;
    eventually([&] { return is_open.load(); });
    work_for(10ms);
  });
  const auto consumer = feed(workers);
  AWAIT(std::ranges::count_if(consumer.status().partitions, [](const auto& next) { return next.pending > 0; }) == 2);
  is_open = true;
  AWAIT(begun > 200);
  BOOST_TEST((heavy_ones >= 135 && heavy_ones <= 165), heavy_ones << " of 200");
}

BOOST_AUTO_TEST_CASE(priority_topics_are_added_and_removed_and_nothing_is_repeated) {
  make_keyed(1, 600, 50);
  const auto added = kafka.create_topic(1);
  kafka.fill(added, 1, 10);
  options.priorities = {{std::exchange(options.topics, {}).at(0), 1}};
  options.control_input = true;
  std::atomic<int> added_ones = 0;
  const auto workers = make_pool([&](const text_record& next) {
    work_for(10ms);
    added_ones += next.topic == added ? 1 : 0;
    return next.topic == added ? verdict::done() : finish(next);
  });
  const auto consumer = feed(workers);
  AWAIT(handled > 20);
  BOOST_TEST(fails_with(consumer.subscribe({added}), errc::invalid_command, "needs a weight"));
  BOOST_TEST(fails_with(consumer.unsubscribe({topic}), errc::invalid_command, "keeps at least one topic"));
  const auto reply = consumer.apply_json(R"({"action":"ADD","topics":[{"topic":")" + added + R"(","weight":5}]})");
  BOOST_TEST(reply.ok, reply.text);
  BOOST_CHECK(consumer.status().priorities == (topic_weights{{topic, 1}, {added, 5}}));
  AWAIT(added_ones == 10);
  must(consumer.unsubscribe({added}));
  kafka.fill(added, 1, 10);
  AWAIT(open_partitions(consumer).size() == 1 && is_done_at(consumer, {600}));
  BOOST_TEST(has_finished_once_in_order(600));
  BOOST_TEST(added_ones == 10);
}

BOOST_AUTO_TEST_CASE(a_consumer_that_takes_commands_reads_its_initial_topics) {
  make_topic(1, 5);
  const auto added = kafka.create_topic(1);
  kafka.fill(added, 1, 3);
  options.control_input = true;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(receiver.count() == 5);
  BOOST_TEST(
      fails_with(consumer.apply(subscribe_request{.weights = {{added, 1}}}), errc::invalid_command, "no priorities"));
  must(consumer.subscribe({added}));
  AWAIT(receiver.count() == 8);
  must(consumer.unsubscribe({topic}));
  AWAIT(open_partitions(consumer).size() == 1);
  CHECK_SAME(committed(), offsets{5});
}

BOOST_AUTO_TEST_CASE(skip_makes_a_dead_letter_of_a_record_that_is_retried_with_or_without_a_pool) {
  make_keyed(1, 20, 2);
  const auto handler = [&](const text_record& next) {
    return next.offset.value == 4 ? verdict::try_later("stuck", 1h) : finish(next);
  };
  BOOST_TEST(fails_with(must(try_spawn()).apply(skip_request{{topic, 0}, {4}}), errc::invalid_command,
                        "no dead_letter_topic"));
  for (const bool has_pool : {true, false}) {
    options.group_id = unique_name("group");
    options.dead_letter_topic = kafka.create_topic(1);
    seen.clear();
    handled = 0;
    const auto workers = make_pool(handler);
    const auto consumer = must(try_spawn());
    if (has_pool)
      workers.read(consumer);
    else
      consumer.for_each(handler);
    AWAIT(all_in_state(consumer, partition_state::retrying));
    BOOST_TEST(
        fails_with(consumer.apply(skip_request{{topic, 0}, {6}}), errc::invalid_command, "is not being retried"));
    const auto reply = consumer.apply_json(R"({"action":"SKIP","topicPartitionOffsets":[{"topic":")" + topic +
                                           R"(","partition":0,"offset":4}]})");
    BOOST_TEST(reply.ok, reply.text);
    AWAIT(is_done_at(consumer, {20}));
    BOOST_TEST(has_finished_once_in_order(19));
    const auto letters = read_topic(options.dead_letter_topic);
    BOOST_REQUIRE(letters.size() == 1U);
    BOOST_TEST(letters[0].headers.at(2).value.value() == "4");
    BOOST_TEST(contains(letters[0].headers.at(4).value.value(), "skipped by a command"));
  }
}

BOOST_AUTO_TEST_SUITE_END()
