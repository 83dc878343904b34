// SPDX-License-Identifier: Apache-2.0
#include "support/fixture.hpp"

#include <caf/scoped_actor.hpp>

using namespace weir;
using namespace weir::test;

namespace {

constexpr std::int16_t offset_commit_api = 8;

void fail_commits(const broker& kafka, std::size_t count, rd_kafka_resp_err_t code) {
  const std::vector codes(count, code);
  rd_kafka_mock_push_request_errors_array(kafka.mock(), offset_commit_api, codes.size(), codes.data());
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(commits, fixture)

BOOST_AUTO_TEST_CASE(a_period_commits_the_acknowledged_prefix) {
  make_topic(1, 10);
  options.commit_period = 100ms;
  use_batches_of(2);
  const sink receiver{system,
                      [](const delivery& next) { return next.first() == 4 ? reaction::hold : reaction::acknowledge; }};
  const auto consumer = spawn(receiver);
  AWAIT(receiver.count() == 10 && committed() == offsets{4});
  receiver.open();
  AWAIT(committed() == offsets{10});
}

BOOST_AUTO_TEST_CASE(a_count_commits_at_once_and_its_tail_later) {
  make_topic(1);
  options.commit_count = 5;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  // Each is awaited before the next, so the timer for tails alone would take 100 s.
  BOOST_TEST(eventually([&, filled = 0U]() mutable {
    const auto commits = consumer.status().counters.commits;
    if (commits == filled && filled < 20) {
      kafka.fill(topic, 1, 5);
      ++filled;
    }
    return commits >= 20;
  }));
  CHECK_SAME(committed(), offsets{100});
  kafka.fill(topic, 1, 2);
  AWAIT(committed() == offsets{102});
}

BOOST_AUTO_TEST_CASE(a_commit_can_be_awaited_or_only_requested) {
  make_topic(2, 5);
  options.commit_period = 1h;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(consumer.status().counters.acknowledged == 10);
  CHECK_SAME(committed(), (offsets{0, 0}));
  must(consumer.commit());
  CHECK_SAME(committed(), (offsets{5, 5}));
  kafka.fill(topic, 2, 1);
  AWAIT(consumer.status().counters.acknowledged == 12);
  consumer.request_commit();
  AWAIT(committed() == offsets{6, 6});
}

BOOST_AUTO_TEST_CASE(stop_waits_for_batches_in_flight_and_sends_no_more) {
  make_topic(1, 100);
  use_batches_of(5);
  const sink receiver{system, reaction::hold};
  const auto consumer = spawn(receiver);
  AWAIT(receiver.count() == 20);
  consumer.request_stop(60s);
  AWAIT(all_in_state(consumer, partition_state::draining));
  receiver.open();
  BOOST_TEST(succeeds(consumer.wait()));
  BOOST_TEST(receiver.count() == 20U);
  CHECK_SAME(committed(), offsets{20});
  BOOST_TEST(succeeds(consumer.commit()));
}

BOOST_AUTO_TEST_CASE(stop_names_a_late_receiver_and_commits_the_rest) {
  make_topic(2, 5);
  const sink receiver{
      system, [](const delivery& next) { return next.source.partition == 1 ? reaction::hold : reaction::acknowledge; }};
  const auto consumer = spawn(receiver);
  AWAIT(receiver.count() == 10);
  BOOST_TEST(fails_with(consumer.stop(4s), errc::timed_out,
                        "by actor " + std::to_string(receiver.handle().id()) + " for " + topic + "[1]"));
  CHECK_SAME(committed(), (offsets{5, 0}));
}

BOOST_AUTO_TEST_CASE(a_consumer_that_is_destroyed_or_killed_still_commits) {
  make_topic(1);
  options.commit_period = 1h;
  for (const std::int64_t round : {1, 2}) {
    kafka.fill(topic, 1, 1);
    const sink receiver{system};
    {
      const auto consumer = spawn(receiver);
      AWAIT(consumer.status().counters.acknowledged == 1);
      if (round == 2) {
        caf::anon_send_exit(consumer.actor(), caf::exit_reason::kill);
        BOOST_TEST(fails_with(consumer.wait(), errc::stopped, "told to exit"));
      }
    }
    AWAIT(committed() == offsets{round});
  }
}

BOOST_AUTO_TEST_CASE(requests_that_race_with_the_end_are_answered) {
  make_topic(1);
  options.partitions = {0};
  options.pollers = 2;
  const sink receiver{system};
  for (int round = 0; round < 20; ++round) {
    const auto consumer = round < 2 ? must(try_spawn()) : spawn(receiver);
    auto ended = std::async(std::launch::async, [&] { return consumer.stop(); });
    while (ended.wait_for(0s) != std::future_status::ready)
      BOOST_REQUIRE(round % 2 == 0 ? consumer.commit().has_value() : consumer.status().group_id == options.group_id);
    BOOST_TEST(succeeds(ended.get()));
  }
}

BOOST_AUTO_TEST_CASE(at_most_once_commits_first_never_repeats_and_loses_nothing_in_a_clean_stop) {
  make_topic(1, 100);
  options.guarantee = guarantee::at_most_once;
  use_batches_of(5);
  const sink receiver{system,
                      [](const delivery& next) { return next.first() == 0 ? reaction::refuse : reaction::hold; }};
  const auto consumer = spawn(receiver);
  AWAIT(receiver.count() == 25);
  BOOST_TEST(committed()[0] >= 25);
  consumer.request_stop();
  AWAIT(all_in_state(consumer, partition_state::draining));
  receiver.open();
  must(consumer.wait());
  CHECK_SAME(receiver.seen(), range(0, 25));
  BOOST_TEST(consumer.status().counters.skipped == 5U);
  CHECK_SAME(read_to_end()[0], range(25, 100));
}

BOOST_FIXTURE_TEST_CASE(at_most_once_delivers_nothing_while_commits_fail, mock_fixture) {
  make_topic(1);
  options.guarantee = guarantee::at_most_once;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(all_in_state(consumer, partition_state::caught_up));
  fail_commits(kafka, 1000, RD_KAFKA_RESP_ERR_INVALID_COMMIT_OFFSET_SIZE);
  kafka.fill(topic, 1, 3);
  AWAIT(consumer.status().counters.failed_commits >= 2 && all_in_state(consumer, partition_state::waiting_for_commit));
  BOOST_TEST(receiver.count() == 0U);
  rd_kafka_mock_clear_request_errors(kafka.mock(), offset_commit_api);
  AWAIT(receiver.count() == 3);
}

BOOST_FIXTURE_TEST_CASE(a_commit_is_tried_again_unless_that_cannot_help, mock_fixture) {
  make_topic(1, 3);
  options.commit_period = 1h;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(consumer.status().counters.acknowledged == 3);
  fail_commits(kafka, 1, RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED);
  BOOST_TEST(fails_with(consumer.commit(), errc::commit_failed, "authorization failed"));
  fail_commits(kafka, 3, RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS);
  BOOST_TEST(succeeds(consumer.commit()));
  CHECK_SAME(committed(), offsets{3});
}

BOOST_FIXTURE_TEST_CASE(with_the_brokers_dead_stop_returns_by_its_deadline_and_says_what_is_uncommitted, mock_fixture) {
  make_topic(1, 3);
  options.commit_period = 1h;
  options.broker_timeout = 20s;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(consumer.status().counters.acknowledged == 3);
  rd_kafka_mock_broker_set_down(kafka.mock(), 1);
  AWAIT(all_in_state(consumer, partition_state::waiting_for_broker));
  caf::scoped_actor self{system};
  auto queued = detail::seam::request(self, consumer.actor(), 60s, commit_request{1h});
  const auto begun = std::chrono::steady_clock::now();
  BOOST_TEST(fails_with(consumer.stop(1s), errc::commit_failed, topic + "[0] from 0 to 3"));
  BOOST_CHECK(std::chrono::steady_clock::now() - begun < options.broker_timeout / 2);
  std::move(queued).receive(
      [] { BOOST_ERROR("the queued commit claims success"); },
      [this](const caf::error& reason) { BOOST_CHECK(from_caf(system, reason).code == errc::commit_failed); });
  rd_kafka_mock_broker_set_up(kafka.mock(), 1);
  AWAIT(log.logger().use_count() == 2); // Only the fixture holds it now, so the closing thread has ended.
}

BOOST_AUTO_TEST_SUITE_END()
