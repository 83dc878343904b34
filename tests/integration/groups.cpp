// SPDX-License-Identifier: Apache-2.0
#include "support/group_fixture.hpp"

#include <spdlog/logger.h>

#include <future>

using namespace weir;
using namespace weir::test;

namespace {

offsets merged(offsets first, const offsets& second) {
  first.insert(first.end(), second.begin(), second.end());
  std::ranges::sort(first);
  return first;
}

bool ends_with(const offsets& all, const offsets& tail) {
  return all.size() >= tail.size() && std::equal(tail.rbegin(), tail.rend(), all.rbegin());
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(groups, group_fixture)

BOOST_AUTO_TEST_CASE(a_clean_rebalance_under_load_repeats_nothing_despite_a_long_commit_period) {
  options.commit_period = 1h;
  with_each_protocol([&] {
    make_topic(4, 100);
    const sink old_hand{system};
    const sink newcomer{system};
    const listener events{system};
    const auto first = must(try_spawn());
    first.notify(events.handle());
    first.deliver_to(old_hand.handle());
    AWAIT(old_hand.count() == 400);
    std::int64_t produced = 100;
    const auto produce = [&] {
      kafka.fill(topic, 4, 10);
      produced += 10;
      return true;
    };
    const auto second = spawn(newcomer);
    AWAIT(produce() && newcomer.count() > 0);
    must(second.stop());
    AWAIT(produce() && open_partitions(first).size() == 4);
    AWAIT(std::cmp_greater_equal(old_hand.count() + newcomer.count(), 4 * produced));
    must(first.stop());
    for (std::int32_t partition = 0; partition < 4; ++partition)
      BOOST_CHECK(merged(old_hand.seen(partition), newcomer.seen(partition)) == range(0, produced));
    BOOST_TEST(events.events().starts_with("assigned 0 1 2 3, revoked "));
    BOOST_TEST(events.events().ends_with("revoked 0 1 2 3"));
    BOOST_TEST(events.events().starts_with("assigned 0 1 2 3, revoked 0 1 2 3") ==
               (options.group_protocol == group_protocol::eager));
  });
}

BOOST_AUTO_TEST_CASE(a_late_receiver_delays_a_revoke_only_so_long_and_only_its_finished_prefix_is_committed) {
  use_batches_of(10);
  options.commit_period = 100ms;
  options.revoke_timeout = 3s;
  with_each_protocol([&] {
    make_topic(2, 200);
    const sink late{system,
                    [](const delivery& next) { return next.first() < 20 ? reaction::acknowledge : reaction::hold; }};
    const sink stuck{system, reaction::hold};
    const auto first = spawn(late);
    AWAIT(late.partitions().size() == 2 && first.status().counters.acknowledged == 40);
    const auto second = spawn(stuck);
    await_balance(first, second);
    BOOST_TEST(contains(log.text(), "not answered in time, by actor " + std::to_string(late.handle().id())));
    const auto moved = open_partitions(second).at(0).source.partition;
    AWAIT(stuck.count() > 0);
    BOOST_TEST(stuck.seen(moved).front() == 20);
    BOOST_TEST(late.seen(moved).size() <= 60U); // What was queued behind the window never came.
    late.open();
    AWAIT(all_in_state(first, partition_state::caught_up));
    must(first.commit());
    BOOST_TEST(committed()[static_cast<std::size_t>(moved)] == 20);
    BOOST_TEST(fails_with(second.stop(2s), errc::timed_out, "not answered"));
    AWAIT(committed() == offsets{200, 200});
    BOOST_TEST(ends_with(late.seen(moved), range(20, 200)));
  });
}

BOOST_AUTO_TEST_CASE(a_rebalance_with_full_buffers_returns_the_credit_and_fetching_goes_on) {
  options.memory_budget = 256U << 10U;
  options.revoke_timeout = 1s;
  options.batch_size = 20;
  with_each_protocol([&] {
    make_topic(4, 3000, std::string(100, 'x'));
    const sink blocked{system, reaction::hold};
    const sink quick{system};
    const auto first = spawn(blocked);
    // How much is decoded ahead of the credit depends on how the producer cut the records.
    const auto is_held_back = [&] {
      const auto partitions = open_partitions(first);
      return bytes_held(first) > 0 &&
             std::ranges::count(partitions, partition_state::waiting_for_receiver, &partition_status::state) > 0;
    };
    AWAIT(is_held_back());
    const auto second = spawn(quick);
    await_balance(first, second);
    AWAIT(quick.count() == 6000);
    AWAIT(is_held_back());
    BOOST_TEST(bytes_held(first) <= options.memory_budget);
    blocked.open();
    AWAIT(all_in_state(first, partition_state::caught_up));
    must(first.stop());
    must(second.stop());
    CHECK_SAME(committed(), offsets(4, 3000));
  });
}

BOOST_AUTO_TEST_CASE(a_sink_that_blocks_past_max_poll_interval_keeps_its_membership) {
  make_topic(1, 5000, std::string(100, 'x'));
  options.memory_budget = 64U << 10U;
  options.properties.insert({{"session.timeout.ms", "3000"}, {"max.poll.interval.ms", "3000"}});
  const sink receiver{system, reaction::hold};
  const auto consumer = spawn(receiver);
  AWAIT(receiver.count() > 0);
  BOOST_TEST(holds_for(7s, [&] { return !log.has("lost") && !log.has("MAXPOLL"); }));
  receiver.open();
  AWAIT(receiver.count() >= 5000);
  must(consumer.stop());
  BOOST_TEST(consumer.status().counters.rebalances == 1U);
  BOOST_CHECK(receiver.seen() == range(0, 5000));
}

BOOST_AUTO_TEST_CASE(a_member_that_answers_a_revoke_after_the_group_moved_on_keeps_its_next_assignment) {
  options.revoke_timeout = 300ms;
  options.properties.insert({{"session.timeout.ms", "3000"}, {"max.poll.interval.ms", "3000"}});
  make_topic(2, 5);
  const log_capture freezing;
  std::promise<void> thaw;
  // The poller logs this just before it answers the revoke.
  freezing.on_line([thawed = thaw.get_future().share()](std::string_view line) {
    if (line.starts_with("revoked"))
      thawed.wait_for(60s);
  });
  const sink slow{system};
  const sink other{system};
  options.logger = freezing.logger();
  const auto first = spawn(slow);
  AWAIT(slow.count() == 10);
  options.logger = log.logger();
  const auto second = spawn(other);
  AWAIT(open_partitions(second).size() == 2);
  thaw.set_value();
  await_balance(first, second);
  const auto before = slow.count();
  kafka.fill(topic, 2, 5);
  AWAIT(slow.count() >= before + 5 && other.count() >= 5);
}

BOOST_AUTO_TEST_CASE(a_member_that_the_group_drops_reports_the_loss_commits_nothing_and_joins_again) {
  options.commit_period = 1h;
  options.properties.insert({{"session.timeout.ms", "3000"}, {"max.poll.interval.ms", "3000"}});
  make_topic(1, 5);
  std::promise<void> thaw;
  log.on_line([thawed = thaw.get_future().share()](std::string_view line) {
    if (line.starts_with("delivery of"))
      thawed.wait_for(60s);
  });
  options.batch_size = 3;
  const sink receiver{system, [poll_once = 0](const delivery&) mutable {
                        return ++poll_once == 2 ? reaction::refuse : reaction::acknowledge;
                      }};
  const listener events{system};
  const auto consumer = must(try_spawn());
  consumer.notify(events.handle());
  consumer.deliver_to(receiver.handle());
  AWAIT(log.has("MAXPOLL"));
  thaw.set_value();
  AWAIT(events.events() == "assigned 0, lost 0, assigned 0" && all_in_state(consumer, partition_state::caught_up));
  BOOST_TEST(receiver.count() >= 10U);
  BOOST_TEST(ends_with(receiver.seen(), range(0, 5)));
}

BOOST_AUTO_TEST_CASE(a_static_member_restarts_without_a_rebalance) {
  with_each_protocol([&] {
    make_topic(2);
    const sink staying{system};
    const sink restarting{system};
    options.static_member = "staying";
    const auto first = spawn(staying);
    options.static_member = "restarting";
    const auto second = spawn(restarting);
    await_balance(first, second);
    kafka.fill(topic, 2, 1);
    AWAIT(staying.count() == 1 && restarting.count() == 1);
    const auto rebalances = first.status().counters.rebalances;
    must(second.stop());
    kafka.fill(topic, 2, 1);
    const auto again = spawn(restarting);
    AWAIT(staying.count() == 2 && restarting.count() == 2);
    BOOST_TEST(first.status().counters.rebalances == rebalances);
  });
}

BOOST_AUTO_TEST_CASE(a_second_member_of_the_same_name_ends_the_first_with_that_reason) {
  make_topic(1);
  options.static_member = "twin";
  const sink receiver{system};
  const auto first = spawn(receiver);
  AWAIT(open_partitions(first).size() == 1);
  const auto second = spawn(receiver);
  BOOST_TEST(fails_with(first.wait(), errc::fenced, "the same static_member name"));
}

BOOST_AUTO_TEST_CASE(a_member_without_partitions_leaves_the_group_when_it_stops) {
  with_each_protocol([&] {
    make_topic(1);
    if (options.group_protocol != group_protocol::consumer)
      options.properties["session.timeout.ms"] = "290000";
    const sink receiver{system};
    const auto first = spawn(receiver);
    const auto second = spawn(receiver);
    AWAIT(std::set{first.status().state, second.status().state} ==
          std::set{consumer_state::reading, consumer_state::surplus});
    const bool is_first_surplus = first.status().state == consumer_state::surplus;
    must((is_first_surplus ? first : second).stop());
    must((is_first_surplus ? second : first).stop());
    const auto third = spawn(receiver);
    AWAIT(open_partitions(third).size() == 1);
  });
}

BOOST_AUTO_TEST_CASE(a_member_without_partitions_leaves_the_group_when_it_stops_during_a_rebalance) {
  with_each_protocol([&] {
    if (options.group_protocol != group_protocol::cooperative)
      return;
    make_topic(1);
    options.properties["session.timeout.ms"] = "290000";
    options.properties["heartbeat.interval.ms"] = "3000"; // Each rebalance waits for the owner's next one.
    const sink receiver{system};
    const auto owner = spawn(receiver);
    AWAIT(open_partitions(owner).size() == 1);

    const log_capture traced;
    traced.logger()->set_level(spdlog::level::debug);
    options.properties["heartbeat.interval.ms"] = "100";
    options.properties["debug"] = "cgrp";
    options.logger = traced.logger();
    const auto surplus = spawn(receiver);
    AWAIT(surplus.status().state == consumer_state::surplus);
    const auto seen = traced.text().size();

    options.properties.erase("debug");
    options.logger = log.logger();
    const auto heir = spawn(receiver);
    AWAIT(traced.text().find("-> wait-join", seen) != std::string::npos);
    must(surplus.stop());
    must(owner.stop());
    AWAIT(open_partitions(heir).size() == 1);
  });
}

BOOST_AUTO_TEST_CASE(pollers_share_the_partitions_and_a_bounded_read_sees_every_record_once) {
  options.pollers = 3;
  with_each_protocol([&] {
    make_topic(6, 2000);
    BOOST_CHECK(read_to_end() == std::vector(6, range(0, 2000)));
    CHECK_SAME(committed(), offsets(6, 2000));
  });
}

BOOST_AUTO_TEST_CASE(a_bounded_read_ends_although_another_member_holds_partitions_and_a_poller_gets_none) {
  with_each_protocol([&] {
    make_topic(2);
    const sink receiver{system};
    const auto other = spawn(receiver);
    AWAIT(open_partitions(other).size() == 2);
    options.pollers = 2;
    options.until_end = true;
    const auto bounded = spawn(receiver);
    auto ended = std::async(std::launch::async, [&] { return bounded.wait(); });
    BOOST_CHECK(ended.wait_for(60s) == std::future_status::ready);
    BOOST_TEST(succeeds(bounded.stop()));
  });
}

BOOST_AUTO_TEST_CASE(explicit_partitions_cannot_store_offsets_in_a_group_that_has_members) {
  make_topic(1);
  const sink receiver{system};
  const auto member = spawn(receiver);
  AWAIT(open_partitions(member).size() == 1);
  options.partitions = {0};
  options.replay = "outsider";
  BOOST_TEST(fails_with(spawn(receiver).wait(), errc::client_failed, "the group has members"));
}

BOOST_AUTO_TEST_SUITE_END()
