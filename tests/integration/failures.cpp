// SPDX-License-Identifier: Apache-2.0
#include "support/fixture.hpp"

using namespace weir;
using namespace weir::test;
using namespace std::string_literals;

BOOST_FIXTURE_TEST_SUITE(failures, fixture)

BOOST_AUTO_TEST_CASE(an_old_acknowledgement_counts_for_nothing) {
  make_topic(1, 5);
  use_batches_of(5);
  options.ack_timeout = 200ms;
  const sink receiver{system, reaction::hold};
  const auto consumer = spawn(receiver);
  AWAIT(receiver.count() >= 10);
  BOOST_CHECK(receiver.deliveries()[1].epoch > receiver.deliveries()[0].epoch);
  receiver.release(0);
  must(consumer.commit());
  CHECK_SAME(committed(), offsets{0});
  receiver.open();
  AWAIT(all_in_state(consumer, partition_state::caught_up));
}

BOOST_AUTO_TEST_CASE(large_records_that_compress_well_stay_near_the_budget_behind_a_blocked_sink) {
  make_topic(4);
  broker{{{"compression.type", "zstd"}, {"batch.num.messages", "4"}}}.fill(topic, 4, 500, std::string(100'000, 'x'));
  options.memory_budget = 8U << 20U; // The topic decodes to 24 times that.
  const sink receiver{system, reaction::hold};
  const auto consumer = spawn(receiver);
  AWAIT(bytes_held(consumer) > options.memory_budget / 2);
  BOOST_TEST(holds_for(500ms, [&] { return bytes_held(consumer) <= options.memory_budget; }));
  receiver.open();
  AWAIT(receiver.count() == 2000);
}

BOOST_AUTO_TEST_CASE(a_malformed_record_is_counted_and_skipped_or_stops_the_consumer) {
  make_topic(1);
  kafka.produce(topic, {{"\0\0\0\1"s}, {"bad"}, {"\0\0\0\2"s}, {"\0\0\0\3"s}});
  options.until_end = true;
  options.batch_size = 2;
  offsets seen;
  const auto read = [&] {
    auto consumer = must(spawn_consumer<blob, std::int32_t>(system, options));
    consumer.for_each([&seen](const auto& next) { seen.push_back(next.value.value_or(0)); });
    return consumer;
  };
  options.on_malformed = on_malformed::stop;
  BOOST_TEST(fails_with(read().wait(), errc::malformed_record, topic + "[0] at offset 1: value: has 3 bytes"));
  CHECK_SAME(seen, offsets{1});
  CHECK_SAME(committed(), offsets{1});
  options.on_malformed = on_malformed::drop;
  const auto dropping = read();
  must(dropping.wait());
  CHECK_SAME(seen, (offsets{1, 2, 3}));
  BOOST_TEST(dropping.status().counters.malformed == 1U);
  BOOST_TEST(contains(log.text(), "dropped 1 malformed record(s)"));
  CHECK_SAME(committed(), offsets{4});
}

BOOST_AUTO_TEST_CASE(a_batch_that_fails_in_any_way_comes_again_in_order_and_nothing_past_it_is_committed) {
  make_topic(1, 12);
  use_batches_of(2);
  options.ack_timeout = 2s;
  for (const auto fault : {reaction::refuse, reaction::throw_exception, reaction::quit, reaction::drop_promise}) {
    options.group_id = unique_name("group");
    std::optional<sink> faulty;
    faulty.emplace(system, [fault](const delivery& next) { return next.first() == 4 ? fault : reaction::acknowledge; });
    const auto consumer = spawn(*faulty);
    AWAIT(consumer.status().counters.failed_batches > 0);
    must(consumer.commit());
    CHECK_SAME(committed(), offsets{4});
    faulty.reset();
    AWAIT(all_in_state(consumer, partition_state::no_receiver));
    const sink sound{system};
    consumer.deliver_to(sound.handle());
    AWAIT(sound.count() >= 8);
    must(consumer.stop());
    CHECK_SAME(sound.seen(), range(4, 12));
    CHECK_SAME(committed(), offsets{12});
  }
}

BOOST_AUTO_TEST_CASE(a_function_that_throws_gets_that_record_again_unless_delivery_is_at_most_once) {
  make_topic(1, 5);
  options.until_end = true;
  options.batch_size = 2;
  for (const auto& [promise, wanted] :
       {std::pair{guarantee::at_least_once, offsets{0, 1, 1, 2, 3, 4}}, {guarantee::at_most_once, range(0, 5)}}) {
    options.guarantee = promise;
    options.group_id = unique_name("group");
    offsets seen;
    const auto consumer = must(try_spawn());
    consumer.for_each([&seen](const text_record& next) {
      seen.push_back(next.offset.value);
      if (seen.size() == 2)
        throw std::runtime_error{"once \x1b[2J"};
    });
    must(consumer.wait());
    CHECK_SAME(seen, wanted);
  }
  BOOST_TEST(contains(log.text(), "the handler threw: once \\u001b[2J"));
}

BOOST_AUTO_TEST_CASE(other_partitions_move_past_a_blocked_one_whether_or_not_they_share_its_receiver) {
  make_topic(2);
  broker producer{{{"batch.num.messages", "200"}}};
  producer.fill(topic, 1, 20'000, std::string(100, 'x'));
  options.memory_budget = 1U << 20U;
  options.batch_size = 100;
  const auto blocks_first = [](const delivery& next) {
    return next.source.partition == 0 ? reaction::hold : reaction::acknowledge;
  };
  std::int64_t others = 0;
  for (const auto& [shared, choice] : {std::pair{true, fetcher::direct},
                                       {false, fetcher::direct},
                                       {true, fetcher::librdkafka},
                                       {false, fetcher::librdkafka}}) {
    options.fetcher = choice;
    options.group_id = unique_name("group");
    const sink first{system, blocks_first};
    const sink second{system, blocks_first};
    const auto consumer = must(try_spawn());
    consumer.deliver_to(first.handle(), shared ? first.handle() : second.handle());
    // The direct fetcher decodes little without credit, so the partition never needs a pause.
    const bool is_direct = choice == fetcher::direct;
    AWAIT(bytes_held(consumer) > (is_direct ? 0 : options.memory_budget / 3));
    producer.produce(topic, std::vector<input>(20'000, {std::string(100, 'x'), {}, 1}));
    others += 20'000;
    AWAIT(std::cmp_equal(consumer.status().counters.acknowledged, others));
    BOOST_TEST(bytes_held(consumer) <= options.memory_budget);
    BOOST_TEST((consumer.status().counters.pauses == 0) == is_direct);
    BOOST_TEST(to_string(consumer.status().partitions[0].state) == (is_direct ? "waiting for receiver" : "paused"));
    BOOST_TEST(consumer.status().partitions[0].lag == 20'000);
    first.open();
    second.open();
    AWAIT(all_in_state(consumer, partition_state::caught_up));
    BOOST_CHECK((first.seen(0).empty() ? second : first).seen(0) == range(0, 20'000));
  }
}

BOOST_FIXTURE_TEST_CASE(an_outage_is_explained_and_delivery_goes_on_after_it, mock_fixture) {
  make_topic(1, 3);
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(receiver.count() == 3);
  rd_kafka_mock_broker_set_down(kafka.mock(), 1);
  AWAIT(all_in_state(consumer, partition_state::waiting_for_broker));
  BOOST_TEST(contains(consumer.status().partitions[0].detail, kafka.address()));
  rd_kafka_mock_broker_set_up(kafka.mock(), 1);
  kafka.fill(topic, 1, 3);
  AWAIT(receiver.count() >= 6 && all_in_state(consumer, partition_state::caught_up));
  CHECK_SAME(receiver.seen(), range(0, 6));
}

BOOST_AUTO_TEST_CASE(three_brokers_are_drained_at_once_while_leaders_move) {
  broker cluster{{{"test.mock.num.brokers", "3"}, {"batch.num.messages", "100"}}};
  options.brokers = cluster.address();
  options.topics = {cluster.create_topic(6)};
  options.group_id.clear();
  options.memory_budget = 512U << 10U;
  cluster.fill(options.topics[0], 6, 5000);
  const sink receiver{system, [&, poll_once = 0](const delivery& next) mutable {
                        if (++poll_once % 25 == 0)
                          rd_kafka_mock_partition_set_leader(cluster.mock(), next.source.topic.c_str(), poll_once % 6,
                                                             1 + poll_once / 25 % 3);
                        return reaction::acknowledge;
                      }};
  const auto consumer = spawn(receiver);
  AWAIT(receiver.count() >= 30'000);
  must(consumer.stop());
  for (std::int32_t partition = 0; partition < 6; ++partition)
    BOOST_CHECK(receiver.seen(partition) == range(0, 5000));
}

BOOST_AUTO_TEST_SUITE_END()
