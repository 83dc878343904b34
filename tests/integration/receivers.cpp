// SPDX-License-Identifier: Apache-2.0
// A record is done only if its receiver has handled it, and only its own failures count against it.
#include "support/fixture.hpp"

#include <weir/actors/pool.hpp>

#include <list>
#include <thread>

using namespace weir;
using namespace weir::test;

namespace {

/// Fails each record once.
struct fails_first {
  expected<void> operator()(const text_record& next) const {
    seen->push_back(next.offset.value);
    if (std::ranges::count(*seen, next.offset.value) == 1)
      return fail(errc::client_failed, "the database refuses");
    return {};
  }

  offsets* seen;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(receivers, fixture)

BOOST_AUTO_TEST_CASE(an_error_result_fails_its_record_in_a_consumer_and_in_a_pool) {
  make_topic(1, 3);
  options.until_end = true;
  offsets seen;
  const auto plain = must(try_spawn());
  plain.for_each(fails_first{&seen});
  must(plain.wait());
  CHECK_SAME(std::exchange(seen, {}), (offsets{0, 0, 1, 1, 2, 2}));
  BOOST_TEST(log.has("the database refuses"));

  options.group_id = unique_name("group");
  const auto workers = must(spawn_pool<std::string, std::string>(
      system, {.order = pool_order::partition, .logger = log.logger()}, fails_first{&seen}));
  const auto pooled = must(try_spawn());
  workers.read(pooled);
  must(pooled.wait());
  CHECK_SAME(seen, (offsets{0, 0, 1, 1, 2, 2}));
}

BOOST_AUTO_TEST_CASE(batches_do_not_expire_in_the_mailbox_of_a_slow_receiver) {
  make_topic(16, 2);
  options.batch_size = 1;
  options.ack_timeout = 500ms;
  options.until_end = true;
  std::vector<offsets> seen(16);
  const auto consumer = must(try_spawn());
  consumer.for_each([&seen](const text_record& next) {
    std::this_thread::sleep_for(seen[0].empty() && next.partition == 0 ? 1200ms : 100ms); // It is the slow work.
    seen.at(static_cast<std::size_t>(next.partition)).push_back(next.offset.value);
  });
  must(consumer.wait());
  BOOST_CHECK(seen == std::vector(16, range(0, 2)));
  BOOST_TEST(consumer.status().counters.failed_batches == 0U);
}

BOOST_AUTO_TEST_CASE(a_record_that_kills_its_actor_takes_none_of_other_partitions_with_it) {
  make_topic(3, 2);
  options.max_attempts = 3;
  options.dead_letter_topic = kafka.create_topic(1);
  const auto consumer = must(try_spawn());
  std::atomic<bool> is_killed = true;
  const auto dies_of_one = [&is_killed](const delivery& next) {
    if (next.source.partition != 1 || next.records.empty() || next.first() != 0)
      return reaction::acknowledge;
    is_killed = true;
    return reaction::throw_exception;
  };
  for (std::list<sink> receivers; !is_done_at(consumer, {2, 2, 2});) {
    if (is_killed.exchange(false))
      consumer.deliver_to(receivers.emplace_back(system, dies_of_one).handle());
    AWAIT(is_killed || is_done_at(consumer, {2, 2, 2}));
  }
  const auto letters = read_topic(options.dead_letter_topic);
  BOOST_REQUIRE(letters.size() == 1U);
  BOOST_CHECK(letters[0].headers.at(1).value == "1" && letters[0].headers.at(2).value == "0");
}

BOOST_AUTO_TEST_CASE(by_default_a_malformed_record_stops_the_consumer_or_becomes_a_dead_letter) {
  make_topic(1, 2, "1234");
  kafka.produce(topic, {{"123"}, {"1234"}});
  options.until_end = true;
  const auto read = [this] {
    const auto consumer = must(spawn_consumer<std::string, std::int32_t>(system, options));
    consumer.for_each([](const auto& /*next*/) {});
    return consumer.wait();
  };
  BOOST_TEST(fails_with(read(), errc::malformed_record, "at offset 2"));
  CHECK_SAME(committed(), offsets{2});
  options.dead_letter_topic = kafka.create_topic(1);
  must(read());
  BOOST_CHECK(read_topic(options.dead_letter_topic).at(0).value == "123");
  CHECK_SAME(committed(), offsets{4});
}

BOOST_AUTO_TEST_CASE(a_receiver_of_other_types_ends_the_consumer_with_an_error_that_names_the_wanted_one) {
  make_topic(1, 3, "a secret payload");
  for (const auto promise : {guarantee::at_least_once, guarantee::at_most_once}) {
    options.guarantee = promise;
    const auto consumer = must(try_spawn());
    const auto other = system.spawn([]() -> caf::behavior { return {[](const batch<blob, blob>& /*records*/) {}}; });
    consumer.deliver_to(other);
    const auto outcome = consumer.wait();
    caf::anon_send_exit(other, caf::exit_reason::kill);
    BOOST_TEST(fails_with(outcome, errc::actor_failed, "no handler for weir::batch<"));
    BOOST_TEST(!log.has("secret"));
    CHECK_SAME(committed(), offsets{0});
  }
}

BOOST_AUTO_TEST_CASE(a_handler_that_quits_with_an_error_and_returns_has_not_done_its_batch) {
  make_topic(1, 6);
  use_batches_of(2);
  const auto consumer = must(try_spawn());
  consumer.deliver_to(system.spawn([](caf::event_based_actor* self) -> caf::behavior {
    return {[self](const text_batch& records) {
      if (records.begin()->offset == offset{2})
        self->quit(to_caf({errc::client_failed, "the disk is full"}));
    }};
  }));
  AWAIT(log.has("the disk is full") && all_in_state(consumer, partition_state::no_receiver));
  must(consumer.commit());
  CHECK_SAME(committed(), offsets{2});
  const sink successor{system};
  consumer.deliver_to(successor.handle());
  AWAIT(successor.seen() == range(2, 6));
}

BOOST_AUTO_TEST_SUITE_END()
