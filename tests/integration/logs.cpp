// SPDX-License-Identifier: Apache-2.0
// Logs that are not a plain run of offsets: transactions, retention, and topics that are created again.
#include "support/fixture.hpp"

using namespace weir;
using namespace weir::test;

namespace {

offsets offsets_with_value(const sink& receiver, const std::string& value) {
  offsets found;
  for (const auto& next : receiver.deliveries())
    for (const auto& record : next.records)
      if (record.value == value)
        found.push_back(record.offset.value);
  return found;
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(logs, fixture)

BOOST_AUTO_TEST_CASE(offsets_with_gaps_acknowledged_out_of_order_are_committed_to_the_end) {
  make_topic(1);
  for (int i = 0; i < 4; ++i)
    kafka.transact(topic, {{"value"}}, true);
  options.batch_size = 1;
  const sink receiver{system, reaction::hold};
  const auto consumer = spawn(receiver);
  AWAIT(receiver.seen() == offsets{0, 2, 4, 6});
  for (const auto index : {0U, 1U, 3U})
    receiver.release(index);
  must(consumer.commit());
  CHECK_SAME(committed(), offsets{4});
  receiver.release(2);
  AWAIT(all_in_state(consumer, partition_state::caught_up));
  must(consumer.commit());
  CHECK_SAME(committed(), offsets{8});
}

BOOST_AUTO_TEST_CASE(when_markers_and_aborted_records_end_the_log_lag_reaches_zero_and_a_bounded_read_ends) {
  make_topic(1);
  kafka.transact(topic, {{"kept"}, {"kept"}}, true);
  kafka.transact(topic, {{"aborted"}}, false);
  CHECK_SAME(read_to_end()[0], (offsets{0, 1}));
  CHECK_SAME(committed(), offsets{5});
  options.group_id = unique_name("group");
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(receiver.count() == 2 && consumer.status().partitions.at(0).lag == 0);
}

BOOST_AUTO_TEST_CASE(offsets_that_retention_deleted_are_reported_or_refused) {
  make_topic(1, 5);
  read_to_end();
  kafka.fill(topic, 1, 15);
  kafka.delete_records({topic, 0}, 12);
  const sink receiver{system};
  options.properties["auto.offset.reset"] = "none";
  BOOST_TEST(fails_with(spawn(receiver).wait(), errc::offset_out_of_range, "offset 5 of " + topic));
  CHECK_SAME(committed(), offsets{5});
  options.properties.erase("auto.offset.reset");
  options.until_end = true;
  const auto consumer = spawn(receiver);
  must(consumer.wait());
  CHECK_SAME(receiver.seen(), range(12, 20));
  BOOST_TEST(consumer.status().counters.skipped == 7U);
  BOOST_TEST(contains(log.text(), "skipped offsets 5 to 11 of " + topic));
  CHECK_SAME(committed(), offsets{20});
}

BOOST_AUTO_TEST_CASE(a_commit_past_the_end_of_the_log_is_reported_and_loses_nothing) {
  make_topic(1, 5);
  kafka.commit(options.group_id, {topic, 0}, 50);
  options.start_position = start_position::committed;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(receiver.seen() == range(0, 5));
  BOOST_TEST(contains(log.text(), "no longer reaches offset 50"));
}

BOOST_AUTO_TEST_CASE(a_topic_that_is_created_again_is_reported_and_read_from_its_beginning) {
  options.metadata_refresh = 200ms;
  for (const auto& partitions : {std::vector<std::int32_t>{}, {0}}) {
    options.partitions = partitions;
    options.group_id = unique_name("group");
    make_topic(1, 10, "old");
    const sink receiver{system};
    const listener database{system, {{{topic, 0}, {4}}}};
    const auto consumer = must(try_spawn());
    consumer.notify(database.handle());
    consumer.deliver_to(receiver.handle());
    AWAIT(receiver.count() == 6);
    kafka.delete_topic(topic);
    AWAIT(log.has(topic + "' does not exist") || log.has("not available: " + topic));
    kafka.fill(kafka.create_topic(1, topic), 1, 20, "new");
    AWAIT(offsets_with_value(receiver, "new").size() >= 20);
    must(consumer.stop());
    CHECK_SAME(offsets_with_value(receiver, "new"), range(0, 20));
    BOOST_TEST(consumer.status().counters.replaced_logs == 1U);
    BOOST_TEST(contains(database.events(), "deleted 0"));
    CHECK_SAME(committed(), offsets{20});
  }
}

BOOST_AUTO_TEST_CASE(old_offsets_are_not_committed_to_a_topic_that_was_replaced_unnoticed) {
  make_topic(1, 2000, std::string(200, 'x'));
  options.partitions = {0};
  options.memory_budget = 64U << 10U; // Backpressure keeps fetches from seeing the change.
  options.commit_period = options.metadata_refresh = 1h;
  const sink receiver{system, reaction::hold};
  const auto consumer = spawn(receiver);
  AWAIT(bytes_held(consumer) > options.memory_budget / 4 * 3);
  const auto is_noticed = [&] { return consumer.status().counters.replaced_logs == 1; };
  BOOST_TEST(holds_for(500ms, std::not_fn(is_noticed))); // The check of the first records is over, unless it is late.
  kafka.delete_topic(topic);
  kafka.fill(kafka.create_topic(1, topic), 1, 3000, "new");
  AWAIT(committed()[0] < 0 || is_noticed());
  const bool was_noticed = is_noticed();
  receiver.release(0);
  BOOST_TEST((fails_with(consumer.commit(), errc::commit_failed, "was given up") || was_noticed));
  BOOST_TEST(committed()[0] <= 0);
  AWAIT(is_noticed());
  receiver.open();
  AWAIT(offsets_with_value(receiver, "new") == range(0, 3000));
}

BOOST_AUTO_TEST_CASE(a_new_topic_whose_records_are_older_is_read_from_its_beginning_without_a_group) {
  make_topic(1, 10, "first");
  options.group_id.clear();
  options.metadata_refresh = 200ms;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(receiver.count() == 10);
  BOOST_TEST(holds_for(1s, [&] { return consumer.status().counters.replaced_logs == 0; }));
  kafka.delete_topic(topic);
  const auto an_hour_ago = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now() - 1h);
  kafka.produce(kafka.create_topic(1, topic),
                std::vector(25, input{.value = "copy", .timestamp = an_hour_ago.time_since_epoch().count()}));
  AWAIT(std::ranges::count(offsets_with_value(receiver, "copy"), 0) > 0 && is_done_at(consumer, {25}));
}

BOOST_AUTO_TEST_SUITE_END()
