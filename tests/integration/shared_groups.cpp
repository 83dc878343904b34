// SPDX-License-Identifier: Apache-2.0
// Groups that other programs use too, and commits that change or vanish without Weir.
#include "support/command_fixture.hpp"
#include "support/group_fixture.hpp"

#include <csignal>

#include <spdlog/logger.h>

using namespace weir;
using namespace weir::test;

BOOST_FIXTURE_TEST_SUITE(shared_groups, fixture)

BOOST_AUTO_TEST_CASE(another_programs_commit_is_the_position_and_only_a_replay_overrules_it) {
  make_topic(1, 100);
  read_to_end();
  kafka.commit(options.group_id, {topic, 0}, 90);
  CHECK_SAME(read_to_end()[0], range(90, 100));
  BOOST_TEST((log.has("at offset 90 and not at 0") && log.has("--replay")));
  options.start_position = start_position::end;
  kafka.commit(options.group_id, {topic, 0}, 40);
  CHECK_SAME(read_to_end()[0], range(40, 100));

  options.start_position = start_position::beginning;
  options.replay = "audit";
  kafka.commit(options.group_id, {topic, 0}, 70);
  CHECK_SAME(read_to_end()[0], range(0, 100));
  BOOST_TEST(log.has("at offset 0 and not at 70"));
}

BOOST_AUTO_TEST_CASE(a_reset_under_a_consumer_of_fixed_partitions_is_followed) {
  make_topic(1, 10);
  options.partitions = {0};
  options.commit_period = 1h;
  options.metadata_refresh = 200ms;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(is_done_at(consumer, {10}));
  must(consumer.commit());
  kafka.commit(options.group_id, {topic, 0}, 7);
  AWAIT(receiver.seen() == range(0, 10) + range(7, 10));
  BOOST_TEST(log.has("another program has committed offset 7"));
}

BOOST_AUTO_TEST_CASE(without_a_group_id_no_group_is_touched) {
  make_topic(2, 5);
  options.group_id.clear();
  options.properties["debug"] = "protocol";
  log.logger()->set_level(spdlog::level::debug);
  BOOST_CHECK(read_to_end() == std::vector(2, range(0, 5)));
  BOOST_TEST(log.has("Sent MetadataRequest"));
  for (const auto* request : {"Sent FindCoordinator", "Sent OffsetFetch", "Sent OffsetCommit", "Sent JoinGroup"})
    BOOST_TEST(!log.has(request), request);
}

BOOST_AUTO_TEST_CASE(a_commit_that_vanishes_under_a_consumer_is_made_again_and_nothing_is_read_twice) {
  make_topic(1, 10);
  options.partitions = {0};
  options.commit_period = 100ms;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(committed() == offsets{10});
  // Kafka may have the commit again before Weir has looked.
  AWAIT(
      (kafka.delete_commit(options.group_id, {topic, 0}), eventually([&] { return log.has("have expired or"); }, 1s)));
  AWAIT(committed() == offsets{10});
  kafka.fill(topic, 1, 2);
  AWAIT(committed() == offsets{12});
  CHECK_SAME(receiver.seen(), range(0, 12));
  BOOST_TEST(consumer.status().counters.replaced_logs == 0U);
}

BOOST_AUTO_TEST_CASE(after_its_commits_have_expired_a_consumer_says_where_it_starts) {
  make_topic(1, 10);
  options.start_position = start_position::end;
  read_to_end();
  kafka.delete_commit(options.group_id, {topic, 0});
  kafka.fill(topic, 1, 5);
  log.logger()->set_level(spdlog::level::warn);
  BOOST_TEST(read_to_end()[0].empty());
  BOOST_TEST(log.has("its offsets have expired; starting " + topic + "[0] at offset 15"));
}

BOOST_AUTO_TEST_CASE(a_member_joins_a_group_of_default_librdkafka_members_or_names_the_option) {
  make_topic(2, 5);
  const process other{
      {"/usr/bin/python3", "-c",
       "import sys, confluent_kafka as k\n"
       "c = k.Consumer({'bootstrap.servers': sys.argv[1], 'group.id': sys.argv[2],"
       " 'heartbeat.interval.ms': 100, 'enable.auto.commit': False})\n"
       "c.subscribe([sys.argv[3]], on_assign=lambda *_: print('assigned', file=sys.stderr, flush=True))\n"
       "while True: c.poll(0.1)",
       kafka.address(), options.group_id, topic}};
  AWAIT(other.errors().find("assigned") != std::string::npos);
  const sink receiver{system};
  auto consumer = std::optional{spawn(receiver)};
  AWAIT(receiver.count() == 5 || consumer->status().state == consumer_state::ended);
  if (receiver.count() == 0) {
    BOOST_TEST(fails_with(consumer->wait(), errc::unsupported, "set group_protocol to eager"));
    options.group_protocol = group_protocol::eager;
    consumer.emplace(spawn(receiver));
  }
  AWAIT(receiver.count() == 5);
}

BOOST_AUTO_TEST_CASE(a_static_member_waits_for_the_session_of_its_killed_predecessor) {
  make_topic(1, 5);
  options.group_protocol = group_protocol::consumer;
  options.static_member = "a";
  options.properties.clear();
  if (detail::kafka::loaded_version() < detail::library_version{2, 12, 0}) {
    BOOST_TEST(fails_with(try_spawn(), errc::unsupported, "needs librdkafka"));
    return;
  }
  process killed{{"weir", "consume", "-b", kafka.address(), "-t", topic, "-G", options.group_id, "--group-protocol",
                  "consumer", "--static-member", "a", "--start-position", "beginning"}};
  killed.read_lines(5);
  killed.signal(SIGKILL);
  killed.finish();
  kafka.fill(topic, 1, 1);
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(contains(consumer.status().detail, "still has a member with this static_member name"));
  AWAIT(is_done_at(consumer, {6}));
}

BOOST_AUTO_TEST_CASE(a_buckets_former_owner_cannot_commit) {
  make_topic(2, 5);
  options.buckets = {{"A", 50}, {"B", 50}};
  options.bucket = "A";
  process frozen{{"weir",
                  "consume",
                  "-b",
                  kafka.address(),
                  "-t",
                  topic,
                  "-G",
                  options.group_id,
                  "--buckets",
                  "A=50,B=50",
                  "--bucket",
                  "A",
                  "--start-position",
                  "beginning",
                  "--commit-period",
                  "100ms",
                  "-X",
                  "session.timeout.ms=2000",
                  "-X",
                  "heartbeat.interval.ms=100"}};
  frozen.read_lines(5);
  AWAIT(committed()[0] == 5);
  frozen.signal(SIGSTOP);
  kafka.fill(topic, 1, 5);
  options.commit_period = 1h;
  const sink receiver{system};
  const auto successor = spawn(receiver);
  AWAIT(receiver.count() == 5);
  must(successor.stop());
  frozen.signal(SIGTERM);
  frozen.signal(SIGCONT);
  frozen.finish();
  BOOST_TEST(committed()[0] == 10);
}

BOOST_FIXTURE_TEST_CASE(after_a_commit_that_timed_out_and_landed_a_seek_back_is_committed_too, mock_fixture) {
  constexpr std::int16_t offset_commit = 8;
  make_topic(1, 10);
  options.commit_period = 1h;
  options.broker_timeout = 1s;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(is_done_at(consumer, {10}));
  must(consumer.apply(pause_request{}));
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-vararg)
  rd_kafka_mock_broker_push_request_error_rtts(kafka.mock(), 1, offset_commit, 1, RD_KAFKA_RESP_ERR_NO_ERROR, 1500);
  BOOST_TEST(fails_with(consumer.commit(200ms), errc::commit_failed, "not committed"));
  AWAIT(committed() == offsets{10});
  must(consumer.apply(seek_request{{{{topic, 0}, place::at(offset{0})}}}));
  must(consumer.stop());
  CHECK_SAME(committed(), offsets{0});
}

BOOST_AUTO_TEST_SUITE_END()
