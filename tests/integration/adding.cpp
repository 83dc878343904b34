// SPDX-License-Identifier: Apache-2.0
// The commands that change what a consumer reads.
#include "support/group_fixture.hpp"

using namespace weir;
using namespace weir::test;

namespace {

struct adding_fixture : group_fixture {
  text_consumer start(std::int32_t partitions, std::int64_t count, const sink& receiver) {
    make_topic(partitions, count);
    use_control_input();
    options.commit_period = 1h;
    return spawn(receiver);
  }

  /// One of the operator's documents, with `T` for the topic.
  [[nodiscard]] json_reply send(const consumer_base& consumer, std::string document) const {
    for (std::size_t at = 0; (at = document.find("\"T\"")) != std::string::npos;)
      document.replace(at + 1, 1, topic);
    return consumer.apply_json(document);
  }

  /// Silence shows only beside a consumer that does get the records.
  void await_witness(std::int64_t count) {
    auto witnessing = options;
    witnessing.group_id = unique_name("witness");
    witnessing.control_input = false;
    witnessing.topics = {topic};
    witnessing.start_position = start_position::beginning;
    std::swap(options, witnessing);
    BOOST_TEST(std::ssize(read_to_end().at(0)) == count);
    std::swap(options, witnessing);
  }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(adding, adding_fixture)

BOOST_AUTO_TEST_CASE(removing_the_last_partition_commits_and_brings_silence) {
  const sink receiver{system};
  const auto consumer = start(1, 10, receiver);
  AWAIT(consumer.status().state == consumer_state::nothing_to_read);
  BOOST_TEST(
      send(consumer, R"({"action":"ADD","topicPartitionOffsets":[{"topic":"T","partition":0,"offset":4}]})").text ==
      R"({"ok":true})");
  AWAIT(receiver.count() == 6);
  BOOST_TEST(send(consumer, R"({"action":"REMOVE","topicPartitionOffsets":[{"topic":"T","partition":0}]})").ok);
  CHECK_SAME(committed(), offsets{10});
  BOOST_TEST(consumer.status().partitions.empty());
  kafka.fill(topic, 1, 5);
  await_witness(15);
  BOOST_TEST(holds_for(500ms, [&] { return receiver.count() == 6; }));
  must(consumer.apply(assign_request{{{{topic, 0}}}}));
  AWAIT(receiver.count() == 11);
  CHECK_SAME(receiver.seen(), range(4, 15));
}

BOOST_AUTO_TEST_CASE(removing_the_last_topic_commits_and_brings_silence_in_every_kind_of_group) {
  options.pollers = 2;
  options.properties["auto.offset.reset"] = "earliest";
  with_each_protocol([&] {
    const sink receiver{system};
    const auto consumer = start(4, 10, receiver);
    BOOST_TEST(send(consumer, R"({"action":"ADD","topics":[{"topic":"T"}]})").ok);
    AWAIT(receiver.count() == 40);
    BOOST_TEST(send(consumer, R"({"action":"REMOVE","topics":[{"topic":"T"}]})").ok);
    CHECK_SAME(committed(), offsets(4, 10));
    kafka.fill(topic, 4, 5);
    await_witness(15);
    BOOST_TEST(holds_for(500ms, [&] { return receiver.count() == 40; }));
    must(consumer.apply(subscribe_request{{topic}}));
    AWAIT(receiver.count() == 60);
    CHECK_SAME(receiver.seen(3), range(0, 15));
  });
}

BOOST_AUTO_TEST_CASE(a_removal_waits_for_the_batches_in_flight_and_leaves_other_topics_alone) {
  options.properties["auto.offset.reset"] = "earliest";
  with_each_protocol([&] {
    const auto other = kafka.create_topic(1);
    const sink receiver{system, reaction::hold};
    const auto consumer = start(1, 3, receiver);
    must(consumer.apply(subscribe_request{{topic, other}}));
    AWAIT(receiver.count() == 3 && open_partitions(consumer).size() == 2);
    auto removed = std::async(std::launch::async, [&] { return consumer.apply(unsubscribe_request{{topic}}); });
    AWAIT(std::ranges::count(consumer.status().partitions, partition_state::draining, &partition_status::state) == 1);
    BOOST_CHECK(removed.wait_for(0s) == std::future_status::timeout);
    receiver.open();
    BOOST_TEST(succeeds(removed.get()));
    CHECK_SAME(committed(), offsets{3});
    kafka.fill(other, 1, 2);
    AWAIT(receiver.count() == 5);
  });
}

BOOST_AUTO_TEST_CASE(adding_topics_one_by_one_repeats_nothing_of_the_earlier_ones) {
  options.properties["auto.offset.reset"] = "earliest";
  options.metadata_refresh = 100ms;
  with_each_protocol([&] {
    const sink receiver{system};
    const auto consumer = start(1, 0, receiver);
    for (std::size_t count = 1; count <= 5; ++count) {
      make_topic(1, 1);
      must(consumer.apply(subscribe_request{{topic}}));
      AWAIT(is_done_at(consumer, offsets(count, 1)));
      BOOST_TEST(receiver.count() == count);
    }
  });
}

BOOST_AUTO_TEST_CASE(a_topic_that_is_removed_and_added_again_during_a_rebalance_is_read) {
  options.properties["auto.offset.reset"] = "earliest";
  options.properties["heartbeat.interval.ms"] = "3000"; // The rebalance waits this long for the other member.
  with_each_protocol([&] {
    const sink receiver{system};
    const auto other = start(1, 0, receiver);
    must(other.apply(subscribe_request{{topic}}));
    AWAIT(open_partitions(other).size() == 1);
    const auto spare = kafka.create_topic(1);
    const auto consumer = start(1, 1, receiver);
    must(consumer.apply(subscribe_request{{topic}}));
    AWAIT(is_done_at(consumer, {1}));
    for (const command& next :
         {command{subscribe_request{{spare}}}, {unsubscribe_request{{topic}}}, {subscribe_request{{topic}}}})
      must(consumer.apply(next));
    kafka.fill(topic, 1, 1);
    AWAIT(receiver.count() == 2);
    CHECK_SAME(receiver.seen(), range(0, 2));
  });
}

BOOST_AUTO_TEST_CASE(add_starts_at_the_end_unless_told_seeks_what_is_held_and_takes_the_last_entry) {
  options.pollers = 2;
  const sink receiver{system};
  const auto consumer = start(3, 10, receiver);
  BOOST_TEST(send(consumer, R"({"action":"ADD","topicPartitionOffsets":[{"topic":"T","partition":0},
      {"topic":"T","partition":1,"offset":0}, {"topic":"T","partition":1,"offset":8}, {"topic":"T","partition":2,"offset":-2}]})")
                 .ok);
  kafka.fill(topic, 1, 1);
  AWAIT(is_done_at(consumer, {11, 10, 10}));
  BOOST_TEST(send(consumer, R"({"action":"ADD","topicPartitionOffsets":[{"topic":"T","partition":0,"offset":9},
      {"topic":"T","partition":1,"offset":-3}]})")
                 .ok);
  AWAIT(receiver.count() == 15);
  CHECK_SAME(receiver.seen(0), (offsets{10, 9, 10}));
  CHECK_SAME(receiver.seen(1), range(8, 10));
  CHECK_SAME(receiver.seen(2), range(0, 10));
}

BOOST_AUTO_TEST_CASE(the_first_add_fixes_the_mode_for_good) {
  const sink receiver{system};
  const auto assigned = start(1, 0, receiver);
  must(assigned.apply(unsubscribe_request{{topic}})); // It is not held, so this does nothing.
  BOOST_TEST(!assigned.apply(subscribe_request{{"missing"}}));
  must(assigned.apply(assign_request{{{{topic, 0}}}}));
  must(assigned.apply(unassign_request{{{topic, 0}, {topic, 7}}}));
  BOOST_TEST(fails_with(assigned.apply(subscribe_request{{topic}}), errc::invalid_command, "fixed that for good"));
  BOOST_TEST(fails_with(assigned.apply(unsubscribe_request{{topic}}), errc::invalid_command, "fixed that for good"));
  const auto subscribed = spawn(receiver);
  must(subscribed.apply(subscribe_request{{topic}}));
  must(subscribed.apply(unsubscribe_request{{topic}}));
  BOOST_TEST(
      fails_with(subscribed.apply(assign_request{{{{topic, 0}}}}), errc::invalid_command, "fixed that for good"));
}

BOOST_AUTO_TEST_CASE(a_bad_command_is_refused_counted_and_changes_nothing_in_any_poller) {
  options.pollers = 3;
  const sink receiver{system};
  const auto consumer = start(3, 10, receiver);
  must(consumer.apply(assign_request{{{{topic, 0}}}}));
  const partition_place held{{topic, 0}, place::beginning()};
  const partition_place fresh{{topic, 1}, place::beginning()};
  const std::vector<std::tuple<command, errc, std::string>> refusals{
      {assign_request{{held, fresh, {{topic, 3}}}}, errc::unknown_partition, "has no partition 3"},
      {assign_request{{held, fresh, {{"missing", 0}}}}, errc::unknown_topic, "'missing' does not exist"},
      {assign_request{{held, fresh, {{topic, 2}, place::at(offset{11})}}}, errc::offset_out_of_range,
       "runs from 0 to 10"},
      {assign_request{{held, {{"a b", 0}}}}, errc::invalid_command, "not a valid name"},
      {assign_request{{held, {{topic, -1}}}}, errc::invalid_command, "numbers start at 0"},
      {assign_request{std::vector(10'001, fresh)}, errc::invalid_command, "more than 10000"},
      {assign_request{}, errc::invalid_command, "names no topic"},
      {seek_request{{held, fresh}}, errc::invalid_command, "does not read " + topic + "[1]"},
      {pause_request{{{topic, 0}, {"other", all_partitions}}}, errc::invalid_command, "does not read other"},
      {rate_limit_request{-1}, errc::invalid_command, "out of range"},
  };
  for (const auto& [wanted, code, reason] : refusals)
    BOOST_TEST(fails_with(consumer.apply(wanted), code, reason));
  BOOST_TEST(contains(consumer.apply_json("{").text, R"({"ok":false,"code":"invalid_command")"));
  kafka.fill(topic, 3, 1);
  AWAIT(is_done_at(consumer, {11}));
  BOOST_TEST(receiver.count() == 1U);
  BOOST_TEST(consumer.status().counters.refused_commands == refusals.size() + 1);
}

BOOST_AUTO_TEST_CASE(a_pattern_brings_the_topics_that_match_now_and_later) {
  options.metadata_refresh = 200ms;
  options.properties["auto.offset.reset"] = "earliest";
  for (const auto& group : {unique_name("group"), std::string{}}) {
    options.group_id = group;
    const sink receiver{system};
    const auto consumer = start(1, 2, receiver);
    BOOST_TEST(
        fails_with(consumer.apply(subscribe_request{.pattern = "("}), errc::invalid_command, "not a valid regular"));
    must(consumer.apply(subscribe_request{.pattern = topic + ".*"}));
    AWAIT(receiver.count() == 2);
    kafka.fill(kafka.create_topic(1, topic + "-later"), 1, 3);
    AWAIT(receiver.count() == 5);
    BOOST_TEST(fails_with(consumer.apply(unsubscribe_request{{topic}}), errc::invalid_command, "matches a pattern"));
    must(consumer.apply(unsubscribe_request{.pattern = topic + ".*"}));
    BOOST_TEST(consumer.status().partitions.empty());
  }
}

BOOST_AUTO_TEST_CASE(topics_from_the_options_cannot_be_changed) {
  make_topic(1);
  const sink receiver{system};
  BOOST_TEST(fails_with(spawn(receiver).apply(unsubscribe_request{{topic}}), errc::invalid_command, "the options fix"));
}

BOOST_FIXTURE_TEST_CASE(nothing_is_removed_if_the_commit_fails, mock_fixture) {
  make_topic(1, 5);
  use_control_input();
  options.commit_period = 1h;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  must(consumer.apply(assign_request{{{{topic, 0}, place::beginning()}}}));
  AWAIT(is_done_at(consumer, {5}));
  constexpr auto denied = RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED;
  rd_kafka_mock_push_request_errors_array(kafka.mock(), 8 /* OffsetCommit */, 1, &denied);
  BOOST_TEST(fails_with(consumer.apply(unassign_request{{{topic, 0}}}), errc::commit_failed, "nothing is removed"));
  kafka.fill(topic, 1, 1);
  AWAIT(receiver.count() == 6);
}

BOOST_AUTO_TEST_SUITE_END()
