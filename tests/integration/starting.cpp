// SPDX-License-Identifier: Apache-2.0
#include "support/fixture.hpp"
#include "support/sockets.hpp"

#include <spdlog/spdlog.h>

using namespace weir;
using namespace weir::test;

BOOST_FIXTURE_TEST_SUITE(starting, fixture)

BOOST_AUTO_TEST_CASE(the_default_is_the_commit_or_else_auto_offset_reset) {
  make_topic(2, 10);
  options.start_position = start_position::committed;
  kafka.commit(options.group_id, {topic, 0}, 7);
  BOOST_CHECK(read_to_end() == (std::vector<offsets>{range(7, 10), {}}));
  options.group_id = unique_name("group");
  options.properties["auto.offset.reset"] = "earliest";
  BOOST_CHECK(read_to_end() == std::vector(2, range(0, 10)));
  options.group_id = unique_name("group");
  options.properties["auto.offset.reset"] = "none";
  const sink receiver{system};
  BOOST_TEST(fails_with(spawn(receiver).wait(), errc::offset_out_of_range, "has no offset to start at"));
}

BOOST_AUTO_TEST_CASE(beginning_applies_once_and_again_when_it_is_changed_or_replayed) {
  make_topic(1, 10);
  CHECK_SAME(read_to_end()[0], range(0, 10));
  BOOST_TEST(kafka.commit_metadata(options.group_id, {topic, 0}).starts_with("weir1;start=beginning;partitions=1"));
  kafka.fill(topic, 1, 2);
  CHECK_SAME(read_to_end()[0], range(10, 12));
  options.replay = "audit";
  CHECK_SAME(read_to_end()[0], range(0, 12));
  BOOST_TEST(read_to_end()[0].empty());
  kafka.fill(topic, 1, 2);
  options.start_position = start_position::end;
  BOOST_TEST(read_to_end()[0].empty());
}

BOOST_AUTO_TEST_CASE(end_is_committed_at_once_and_a_restart_skips_nothing_even_in_a_new_partition) {
  make_topic(1, 10);
  options.start_position = start_position::end;
  options.commit_period = 1h;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(committed() == offsets{10});
  must(consumer.stop());
  kafka.grow_topic(topic, partition_count = 2);
  kafka.fill(topic, 2, 3);
  BOOST_CHECK(read_to_end() == (std::vector<offsets>{range(10, 13), range(0, 3)}));
}

BOOST_AUTO_TEST_CASE(a_time_starts_at_the_first_record_at_or_after_it) {
  make_topic(2);
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  const auto base = now.time_since_epoch().count();
  kafka.produce(topic, {{"", {}, 0, base - 1}, {"", {}, 0, base}, {"", {}, 0, base + 1}, {"", {}, 1, base - 1}});
  options.start_position = start_position::time;
  options.start_time = now;
  options.properties["auto.offset.reset"] = "earliest"; // It does not apply to a partition with nothing that new.
  BOOST_CHECK(read_to_end() == (std::vector<offsets>{{1, 2}, {}}));
  CHECK_SAME(committed(), (offsets{3, 1}));
}

BOOST_AUTO_TEST_CASE(offsets_go_with_explicit_partitions_by_index_and_the_group_only_stores_offsets) {
  make_topic(3, 10);
  options.start_position = start_position::offset;
  options.partitions = {2, 0};
  options.start_offsets = {{8}, {3}};
  BOOST_CHECK(read_to_end() == (std::vector<offsets>{range(3, 10), {}, range(8, 10)}));
  CHECK_SAME(committed(), (offsets{10, -1, 10}));
  BOOST_CHECK(read_to_end() == std::vector<offsets>(3));
  options.start_offsets = {{11}, {3}};
  BOOST_TEST(fails_with(try_spawn(), errc::offset_out_of_range, "start offset 11 is past the end"));
}

BOOST_AUTO_TEST_CASE(the_application_supplies_start_offsets) {
  make_topic(2, 10);
  options.until_end = true;
  const sink receiver{system};
  const listener database{system, {{{topic, 1}, {6}}}};
  const auto consumer = must(try_spawn());
  consumer.notify(database.handle());
  consumer.deliver_to(receiver.handle());
  must(consumer.wait());
  CHECK_SAME(receiver.seen(0), range(0, 10));
  CHECK_SAME(receiver.seen(1), range(6, 10));
  BOOST_TEST(database.events() == "assigned 0 1, revoked 0 1");
}

BOOST_AUTO_TEST_CASE(nothing_is_read_if_the_listener_cannot_say_where_to_start) {
  make_topic(1, 10);
  const sink receiver{system};
  const auto consumer = must(try_spawn());
  consumer.notify(listener{system}.handle());
  consumer.deliver_to(receiver.handle());
  BOOST_TEST(fails_with(consumer.wait(), errc::actor_failed, "the listener"));
  BOOST_TEST(receiver.count() == 0U);
}

BOOST_AUTO_TEST_CASE(topics_and_partitions_added_later_are_read_from_their_beginning_in_a_group_or_not) {
  options.start_position = start_position::end;
  options.metadata_refresh = 200ms;
  for (const auto& group : {options.group_id, std::string{}}) {
    const auto prefix = unique_name("family");
    options.group_id = group;
    options.pattern = prefix + R"(\.\d)";
    kafka.fill(kafka.create_topic(1, prefix + ".1"), 1, 5, "old");
    const sink receiver{system};
    const auto consumer = spawn(receiver);
    kafka.fill(kafka.create_topic(1, prefix + ".2x"), 1, 5, "no match");
    kafka.fill(kafka.create_topic(1, prefix + ".3"), 1, 5, "new");
    kafka.grow_topic(prefix + ".1", 2);
    kafka.fill(prefix + ".1", 2, 5, "new");
    AWAIT(receiver.count() >= 15);
    must(consumer.stop());
    BOOST_TEST(receiver.count() == 15U);
    for (const auto& next : receiver.deliveries())
      BOOST_CHECK(next.records.front().value == "new");
  }
}

BOOST_AUTO_TEST_CASE(several_topics_are_read_without_a_group_and_it_is_said_once_that_the_position_is_not_kept) {
  make_topic(2, 5);
  const auto other = kafka.create_topic(1);
  kafka.fill(other, 1, 3);
  options.topics = {topic + ", " + other};
  options.group_id.clear();
  options.pollers = 2;
  const auto seen = read_to_end();
  BOOST_TEST(seen[0].size() + seen[1].size() == 13U);
  const auto text = log.text();
  BOOST_TEST(contains(text, "will not survive"));
  BOOST_TEST(text.find("will not survive") == text.rfind("will not survive"));
}

BOOST_AUTO_TEST_CASE(until_end_leaves_what_came_after_the_start) {
  make_topic(2, 5);
  options.until_end = true;
  const sink receiver{system};
  const auto consumer = must(try_spawn());
  kafka.fill(topic, 2, 5);
  consumer.deliver_to(receiver.handle());
  must(consumer.wait());
  BOOST_TEST(receiver.count() == 10U);
  CHECK_SAME(committed(), (offsets{5, 5}));
}

BOOST_AUTO_TEST_CASE(what_cannot_be_read_is_named_at_the_start) {
  make_topic(2);
  options.partitions = {2};
  BOOST_TEST(fails_with(try_spawn(), errc::unknown_partition, "has no partition 2; it has 0 to 1"));
  options.topics = {topic + "-typo"};
  BOOST_TEST(fails_with(try_spawn(), errc::unknown_topic, topic + "-typo' does not exist"));
  const closed_port nobody;
  options.brokers = nobody.address();
  options.broker_timeout = 2s;
  BOOST_TEST(fails_with(try_spawn(), errc::unreachable, nobody.address() + " failed: Connection refused"));
  options.properties["no.such.thing"] = "1";
  BOOST_TEST(fails_with(try_spawn(), errc::invalid_option, "no.such.thing"));
}

BOOST_AUTO_TEST_CASE(librdkafkas_lines_go_to_the_applications_logger_without_secrets) {
  make_topic(1, 1);
  const auto global = spdlog::default_logger();
  log.logger()->set_level(spdlog::level::debug);
  options.client_id = "my-client";
  options.fetcher = fetcher::librdkafka;
  options.properties.insert(
      {{"debug", "all"}, {"security.protocol", "PLAINTEXT"}, {"sasl.username", "me"}, {"sasl.password", "hunter2"}});
  read_to_end();
  BOOST_TEST(log.has("librdkafka FETCH: "));
  BOOST_TEST(log.has("client.id = my-client"));
  BOOST_TEST(!log.has("hunter2"));
  BOOST_TEST(spdlog::default_logger() == global);
}

BOOST_AUTO_TEST_CASE(a_reset_by_duration_starts_at_the_first_record_that_is_no_older) {
  make_topic(2);
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()).time_since_epoch();
  kafka.produce(topic,
                {{"", {}, 0, (now - 2h).count()}, {"", {}, 0, (now - 30min).count()}, {"", {}, 1, (now - 2h).count()}});
  options.start_position = start_position::committed;
  options.properties["auto.offset.reset"] = "by_duration:PT1H";
  BOOST_CHECK(read_to_end() == (std::vector<offsets>{{1}, {}}));
}

BOOST_AUTO_TEST_SUITE_END()
