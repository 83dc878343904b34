// SPDX-License-Identifier: Apache-2.0
// The supervisor.
#include "support/fixture.hpp"

#include <caf/scoped_actor.hpp>

using namespace weir;
using namespace weir::test;

namespace {

/// With `auto.offset.reset=none`, a poller fails whenever it finds its next offset deleted.
struct restart_fixture : fixture {
  restart_fixture() { options.properties["auto.offset.reset"] = "none"; }

  /// Returns once the consumer waits to restart. Another commit then cures the cause.
  void break_partition(const consumer_base& consumer, std::int64_t end) {
    must(consumer.apply(pause_request{{{topic, 0}}}));
    must(consumer.apply(seek_request{{{{topic, 0}, place::at(offset{end})}}})); // Voids the fetch under way.
    kafka.fill(topic, 1, 5);
    kafka.delete_records({topic, 0}, end + 3);
    must(consumer.apply(resume_request{{{topic, 0}}}));
    AWAIT(consumer.status().state == consumer_state::restarting &&
          contains(consumer.status().detail, "outside its log"));
  }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(restarts, restart_fixture)

BOOST_AUTO_TEST_CASE(a_failed_poller_comes_back_with_its_assignments_pauses_receivers_and_counts) {
  make_topic(3, 5);
  use_control_input();
  options.restart_backoff = 300ms;
  options.max_restarts = 20;
  const sink receiver{system};
  const listener events{system};
  const auto consumer = must(try_spawn());
  consumer.notify(events.handle());
  consumer.deliver_to(receiver.handle());
  must(consumer.apply(assign_request{{{{topic, 0}, place::beginning()}, {{topic, 1}, place::beginning()}}}));
  AWAIT(is_done_at(consumer, {5, 5}));
  must(consumer.apply(pause_request{{{topic, 1}}}));
  break_partition(consumer, 5);
  AWAIT((kafka.commit(options.group_id, {topic, 0}, 8), receiver.count() == 12));
  kafka.fill(topic, 3, 1);
  AWAIT(is_done_at(consumer, {11, 5}));
  const auto status = consumer.status();
  BOOST_CHECK(status.partitions.at(1).state == partition_state::paused);
  BOOST_TEST(status.counters.restarts >= 1U);
  BOOST_TEST(status.counters.acknowledged == receiver.count());
  BOOST_TEST(contains(events.events(), "assigned 0 1, revoked 0 1, assigned 0 1"));
}

BOOST_AUTO_TEST_CASE(a_failed_poller_comes_back_with_its_subscription_and_a_broadcast_still_misses_its_receiver) {
  make_topic(1);
  use_control_input();
  options.properties.erase("auto.offset.reset");
  options.fan_out = fan_out::broadcast;
  std::atomic<int> assignments = 0;
  const auto fails_once = system.spawn([&assignments]() -> caf::behavior {
    return {[&assignments](const assignment_event& event) -> caf::result<start_offsets> {
      if (event.change == assignment_change::assigned && ++assignments == 1)
        return to_caf({errc::actor_failed, "the database is away"});
      return start_offsets{};
    }};
  });
  const sink staying{system};
  const auto consumer = must(try_spawn());
  consumer.notify(fails_once);
  consumer.deliver_to(staying.handle(), sink{system}.handle());
  must(consumer.apply(subscribe_request{{topic}}));
  kafka.fill(topic, 1, 3);
  AWAIT(all_in_state(consumer, partition_state::no_receiver));
  BOOST_TEST(consumer.status().counters.restarts == 1U);
  const sink newcomer{system};
  consumer.deliver_to(newcomer.handle());
  AWAIT(staying.count() == 3 && newcomer.count() == 3);
  must(consumer.stop());
}

BOOST_AUTO_TEST_CASE(past_the_limit_a_monitor_sees_the_typed_error_after_waits_that_doubled) {
  make_topic(2, 5);
  options.pollers = 2;
  options.partitions = {0, 1};
  options.restart_backoff = 100ms;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  const caf::scoped_actor self{system};
  self->monitor(consumer.actor());
  AWAIT(is_done_at(consumer, {5, 5}));
  break_partition(consumer, 5);
  expected<void> seen;
  self->receive([&](const caf::down_msg& down) { seen = fail(from_caf(system, down.reason)); },
                caf::after(60s) >> [] {});
  BOOST_TEST(fails_with(seen, errc::offset_out_of_range, "(after 3 restart(s))"));
  for (const auto* line : {"in 100ms (1 of 3)", "in 200ms (2 of 3)", "in 400ms (3 of 3)"})
    BOOST_TEST(contains(log.text(), line));
  CHECK_SAME(committed(), offsets(2, 5));
}

BOOST_AUTO_TEST_CASE(a_stop_during_the_backoff_does_not_wait_and_reports_the_failure) {
  make_topic(1, 5);
  options.restart_backoff = 1h;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(is_done_at(consumer, {5}));
  break_partition(consumer, 5);
  BOOST_TEST(succeeds(consumer.commit())); // The poller committed before it ended.
  BOOST_TEST(fails_with(consumer.stop(), errc::offset_out_of_range, "outside its log"));
}

BOOST_AUTO_TEST_SUITE_END()
