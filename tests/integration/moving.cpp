// SPDX-License-Identifier: Apache-2.0
// The commands that move, hold and slow partitions, and status.
#include "support/group_fixture.hpp"

using namespace weir;
using namespace weir::test;

BOOST_FIXTURE_TEST_SUITE(moving, group_fixture)

BOOST_AUTO_TEST_CASE(a_pause_holds_its_targets_with_a_true_lag_until_they_are_resumed) {
  make_topic(2, 5);
  options.pollers = 2;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(is_done_at(consumer, {5, 5}));
  BOOST_TEST(fails_with(consumer.apply(pause_request{{{topic, 2}}}), errc::unknown_partition, "has no partition 2"));
  must(consumer.apply(pause_request{}));
  must(consumer.apply(resume_request{{{topic, 1}}}));
  kafka.fill(topic, 2, 7);
  AWAIT(is_done_at(consumer, {5, 12}));
  partition_status held;
  AWAIT(std::ranges::any_of(consumer.status().partitions, [&](const auto& next) {
    return (held = next).lag == 7 && next.state != partition_state::draining; // The second poller may join only now.
  }));
  BOOST_CHECK(held.state == partition_state::paused);
  BOOST_TEST(held.detail == "by a command");
  BOOST_TEST(held.bytes == 0U);
  must(consumer.apply(resume_request{{{topic, all_partitions}}}));
  AWAIT(receiver.count() == 24);
  CHECK_SAME(receiver.seen(0), range(0, 12));
}

BOOST_AUTO_TEST_CASE(a_seek_goes_to_an_offset_a_time_the_beginning_or_the_end_and_is_committed) {
  make_topic(1);
  for (std::int64_t i = 0; i < 6; ++i)
    kafka.produce(topic, {{.value = "v", .timestamp = 1'700'000'000'000 + i * 1000}});
  options.commit_period = 1h;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  auto wanted = range(0, 6);
  for (const auto& [to, first] : {std::pair{place::at(offset{4}), 4},
                                  {place::at(timestamp{1'700'000'001'500ms}), 2},
                                  {place::at(timestamp{1'800'000'000'000ms}), 6},
                                  {place::beginning(), 0},
                                  {place::end(), 6}}) {
    AWAIT(receiver.count() == wanted.size());
    must(consumer.apply(pause_request{}));
    must(consumer.apply(seek_request{{{{topic, 0}, to}}}));
    CHECK_SAME(committed(), offsets{first});
    must(consumer.apply(resume_request{}));
    wanted = wanted + range(first, 6);
  }
  kafka.fill(topic, 1, 1);
  AWAIT(receiver.count() == wanted.size() + 1);
  CHECK_SAME(receiver.seen(), wanted + offsets{6});
}

BOOST_AUTO_TEST_CASE(a_reply_to_a_batch_from_before_a_seek_counts_for_nothing) {
  make_topic(1, 4);
  use_batches_of(4);
  const sink receiver{system, reaction::hold};
  const auto consumer = spawn(receiver);
  AWAIT(receiver.count() == 4);
  must(consumer.apply(seek_request{{{everything(), place::beginning()}}}));
  AWAIT(receiver.count() == 8);
  BOOST_CHECK(receiver.deliveries().at(1).epoch > receiver.deliveries().at(0).epoch);
  receiver.release(0);
  must(consumer.commit());
  CHECK_SAME(committed(), offsets{0});
}

BOOST_AUTO_TEST_CASE(a_seek_moves_the_partitions_of_all_pollers_or_of_none) {
  options.pollers = 3;
  with_each_protocol([&] {
    make_topic(6, 5);
    kafka.fill(topic, 5, 5);
    const sink receiver{system};
    const auto consumer = spawn(receiver);
    const offsets ends{10, 10, 10, 10, 10, 5};
    AWAIT(is_done_at(consumer, ends));
    must(consumer.apply(pause_request{}));
    // Naming each partition makes the seek wait, or fail, rather than miss one that is between two pollers.
    seek_request each;
    for (std::int32_t partition = 0; partition < 6; ++partition)
      each.targets.push_back({{topic, partition}, place::at(offset{7})});
    AWAIT(fails_with(consumer.apply(each), errc::offset_out_of_range, "runs from 0 to 5"));
    AWAIT(is_done_at(consumer, ends));
    each.targets.back().at = place::beginning();
    AWAIT(consumer.apply(each).has_value());
    AWAIT(is_done_at(consumer, {7, 7, 7, 7, 7, 0}));
  });
}

BOOST_AUTO_TEST_CASE(a_seek_that_names_another_members_partition_is_refused_whole) {
  make_topic(2, 5);
  const sink receiver{system};
  const auto first = spawn(receiver);
  const auto second = spawn(receiver);
  await_balance(first, second);
  AWAIT(is_done_at(first, {5}));
  const seek_request both{{{{topic, 0}, place::beginning()}, {{topic, 1}, place::beginning()}}};
  must(first.apply(pause_request{}));
  BOOST_TEST(fails_with(first.apply(both), errc::invalid_command, "another member of the group may"));
  BOOST_TEST(is_done_at(first, {5}));
}

BOOST_AUTO_TEST_CASE(a_replay_delivers_its_range_again_and_goes_on_without_moving_the_commit_back) {
  for (const auto delivery : {guarantee::at_least_once, guarantee::at_most_once}) {
    make_topic(1, 10);
    options.guarantee = delivery;
    const sink receiver{system};
    const auto consumer = spawn(receiver);
    AWAIT(is_done_at(consumer, {10}));
    const auto from_to = [&](std::int64_t from, std::int64_t until) {
      return replay_request{{{{topic, 0}, place::at(offset{from}), place::at(offset{until})}}};
    };
    BOOST_TEST(fails_with(consumer.apply(from_to(5, 2)), errc::invalid_command, "before it starts"));
    must(consumer.apply(pause_request{}));
    kafka.fill(topic, 1, 2);
    must(consumer.apply(from_to(2, 5)));
    CHECK_SAME(committed(), offsets{10});
    must(consumer.apply(resume_request{}));
    AWAIT(is_done_at(consumer, {12}));
    CHECK_SAME(receiver.seen(), range(0, 10) + range(2, 5) + range(10, 12));
    must(consumer.stop());
  }
}

BOOST_AUTO_TEST_CASE(a_rate_limit_holds_for_all_pollers_together_until_it_is_lifted) {
  make_topic(2, 20'000);
  options.partitions = {0, 1};
  options.pollers = 2;
  const sink receiver{system};
  const auto consumer = must(try_spawn());
  must(consumer.apply(rate_limit_request{100}));
  const auto begun = std::chrono::steady_clock::now();
  consumer.deliver_to(receiver.handle());
  AWAIT(receiver.seen(0).size() >= 40 && receiver.seen(1).size() >= 40);
  const auto count = static_cast<double>(receiver.count());
  BOOST_TEST(count <= std::chrono::duration<double>{std::chrono::steady_clock::now() - begun}.count() * 100 + 10);
  BOOST_TEST(consumer.status().rate_limit == 100);
  AWAIT(all_in_state(consumer, partition_state::rate_limited));
  must(consumer.apply(rate_limit_request{0}));
  AWAIT(receiver.count() == 40'000);
  CHECK_SAME(receiver.seen(1), range(0, 20'000));
}

BOOST_AUTO_TEST_CASE(status_says_when_a_member_is_surplus) {
  with_each_protocol([&] {
    make_topic(1);
    const sink receiver{system};
    const auto first = spawn(receiver);
    const auto second = must(try_spawn());
    BOOST_CHECK(second.status().state == consumer_state::no_receiver);
    second.deliver_to(receiver.handle());
    const auto states = [&] { return std::set{first.status().state, second.status().state}; };
    AWAIT(states() == std::set{consumer_state::reading, consumer_state::surplus});
    must(first.stop());
    AWAIT(states() == std::set{consumer_state::reading, consumer_state::ended});
  });
}

BOOST_AUTO_TEST_CASE(every_command_is_answered_also_around_a_stop) {
  make_topic(1, 5);
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  std::vector<std::future<expected<void>>> asked(20);
  for (auto& next : asked)
    next = std::async(std::launch::async, [&] { return consumer.apply(seek_request{{{everything(), place::end()}}}); });
  asked.front().wait();
  BOOST_TEST(consumer.apply_json(R"({"action":"STOP"})").ok);
  for (auto& next : asked) {
    const auto outcome = next.get();
    BOOST_CHECK(outcome || outcome.error().code == errc::stopped);
  }
  BOOST_TEST(fails_with(consumer.apply(pause_request{}), errc::stopped, "ended"));
  BOOST_TEST(contains(consumer.apply_json(R"({"action":"STATUS"})").text, R"("code":"stopped")"));
}

BOOST_AUTO_TEST_SUITE_END()
