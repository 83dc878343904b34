// SPDX-License-Identifier: Apache-2.0
#include "support/fixture.hpp"

#include <weir/actors/reader.hpp>

#include <caf/all.hpp>

using namespace weir;
using namespace weir::test;
using namespace std::string_literals;

namespace {

struct point {
  char x = 0;
  char y = 0;
};

} // namespace

template <>
struct weir::codec<point> {
  static expected<void> decode(std::string_view bytes, point& out) {
    if (bytes.size() != 2)
      return fail(errc::malformed_record, "not a point");
    out = {bytes[0], bytes[1]};
    return {};
  }
};

BOOST_FIXTURE_TEST_SUITE(delivering, fixture)

namespace {

/// Reads five records, and gives the fetcher that did so, with its reason.
expected<std::string> name_fetcher(fixture& setup, fetcher choice) {
  setup.options.fetcher = choice;
  setup.options.group_id.clear();
  setup.options.until_end = true;
  const sink receiver{setup.system};
  return setup.try_spawn().and_then([&](const text_consumer& consumer) {
    consumer.deliver_to(receiver.handle());
    return consumer.wait().map([&] {
      CHECK_SAME(receiver.seen(), range(0, 5));
      return consumer.status().fetcher + ": " + consumer.status().fetcher_reason;
    });
  });
}

} // namespace

BOOST_AUTO_TEST_CASE(records_arrive_whole_with_either_fetcher) {
  make_topic(1);
  const std::vector<input> records{{"value", "key", 0, 1'700'000'000'000, {{"a", "1"}, {"a", std::nullopt}, {"b", ""}}},
                                   {std::nullopt, "tombstone", 0, 1'700'000'000'001, {{"c", "\0\xff"s}}},
                                   {"", "", 0, 1'700'000'000'002, {{"d", "e"}}},
                                   {"\0\0"s, std::nullopt, 0, 1'700'000'000'003}};
  kafka.produce(topic, records);
  options.until_end = true;
  use_batches_of(4);
  for (const auto choice : {fetcher::direct, fetcher::librdkafka}) {
    options.fetcher = choice;
    options.group_id = unique_name("group");
    const sink receiver{system};
    must(spawn(receiver).wait());
    const auto got = receiver.deliveries().at(0).records;
    BOOST_REQUIRE(got.size() == records.size());
    for (std::size_t i = 0; i < got.size(); ++i) {
      BOOST_CHECK(got[i].key == records[i].key && got[i].value == records[i].value && got[i].topic == topic);
      BOOST_CHECK(got[i].headers == records[i].headers);
      BOOST_CHECK(got[i].timestamp == timestamp{std::chrono::milliseconds{records[i].timestamp}});
    }
  }
}

BOOST_AUTO_TEST_CASE(a_backlog_far_beyond_the_budget_arrives_once_and_in_order_with_every_compression) {
  options.memory_budget = 256U << 10U;
  for (const auto* compression : {"none", "gzip", "snappy", "lz4", "zstd"}) {
    make_topic(3);
    broker{{{"compression.type", compression}, {"batch.num.messages", "700"}}}.fill(topic, 3, 5000,
                                                                                    std::string(100, 'x'));
    for (const auto choice : {fetcher::direct, fetcher::librdkafka}) {
      options.fetcher = choice;
      options.group_id = unique_name("group");
      BOOST_CHECK(read_to_end() == std::vector(3, range(0, 5000)));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_setting_that_only_librdkafka_honours_chooses_it_or_is_refused) {
  make_topic(1, 5);
  BOOST_TEST(must(name_fetcher(*this, fetcher::automatic)) == "direct: ");
  options.properties["client.rack"] = "a";
  BOOST_TEST(must(name_fetcher(*this, fetcher::automatic)) == "librdkafka: the property client.rack is set");
  BOOST_TEST(log.has("librdkafka fetches the records, because the property client.rack is set"));
  BOOST_TEST(fails_with(name_fetcher(*this, fetcher::direct), errc::unsupported, "client.rack"));
}

BOOST_FIXTURE_TEST_CASE(an_old_broker_is_left_to_librdkafka_or_is_refused, mock_fixture) {
  constexpr std::int16_t fetch_api = 1;
  rd_kafka_mock_set_apiversion(kafka.mock(), fetch_api, 0, 7);
  make_topic(1, 5);
  const auto chosen = must(name_fetcher(*this, fetcher::automatic));
  BOOST_TEST((chosen.starts_with("librdkafka: ") && contains(chosen, kafka.address() + " offers no ")), chosen);
  BOOST_TEST(fails_with(name_fetcher(*this, fetcher::direct), errc::unsupported, kafka.address() + " offers no "));
}

BOOST_AUTO_TEST_CASE(the_limit_on_responses_can_be_lowered_by_itself) {
  make_topic(1, 5);
  options.properties["receive.message.max.bytes"] = "2000000";
  CHECK_SAME(read_to_end()[0], range(0, 5));
}

BOOST_AUTO_TEST_CASE(a_record_larger_than_the_budget_still_goes) {
  make_topic(1, 3, std::string(500'000, 'x'));
  options.memory_budget = 64U << 10U;
  CHECK_SAME(read_to_end()[0], range(0, 3));
}

BOOST_AUTO_TEST_CASE(a_statically_typed_actor_gets_typed_records_one_by_one) {
  make_topic(1);
  kafka.produce(topic, {{"\0\0\0\0\0\0\0\5"s, "\0\0\0\2"s}, {"\0\0\0\0\0\0\0\7"s, "\0\0\0\3"s}});
  options.until_end = true;
  using adder = caf::typed_actor<handles<void, batch<std::int32_t, std::int64_t>>, handles<void, status_request>>;
  std::atomic<std::int64_t> sum = 0;
  const auto consumer = must(spawn_consumer<std::int32_t, std::int64_t>(system, options));
  consumer.deliver_to(system.spawn([&sum]() -> adder::behavior_type {
    return {each_record<std::int32_t, std::int64_t>(
                [&sum](const auto& next) { sum += next.key.value_or(0) * next.value.value_or(0); }),
            [](status_request) {}};
  }));
  must(consumer.wait());
  BOOST_TEST(sum == 31);
}

BOOST_AUTO_TEST_CASE(a_users_codec_decodes_and_what_it_puts_off_is_never_dropped) {
  make_topic(1);
  kafka.produce(topic, {{"ab", "1"}, {"bad", "2"}, {"cd", "later"}, {"ef", "4"}});
  options.until_end = true;
  options.on_malformed = on_malformed::drop;
  int refusals = 3;
  const decoder<std::string> registry = [&refusals](std::string_view bytes, std::string& out) -> expected<void> {
    if (bytes == "later" && refusals-- > 0)
      return fail(errc::try_later, "the registry is down");
    out = '<' + std::string{bytes} + '>';
    return {};
  };
  std::string seen;
  const auto consumer = must(spawn_consumer<std::string, point>(system, options, {.key = registry}));
  consumer.for_each([&seen](const auto& next) { seen += next.key.value_or("") + next.value.value_or(point{}).y; });
  must(consumer.wait());
  BOOST_TEST(seen == "<1>b<later>d<4>f");
  BOOST_TEST(consumer.status().counters.malformed == 1U);
  BOOST_TEST(contains(log.text(), "key: the registry is down"));
}

BOOST_AUTO_TEST_CASE(batches_fill_to_their_size_and_a_short_one_goes_after_the_longest_wait) {
  make_topic(1);
  options.batch_size = 4;
  options.batch_wait = 1h;
  const sink patient{system};
  const auto waiting = spawn(patient);
  kafka.fill(topic, 1, 3);
  AWAIT(bytes_held(waiting) > 0);
  kafka.fill(topic, 1, 6);
  AWAIT(patient.count() == 8);
  must(waiting.stop());
  BOOST_TEST(patient.deliveries().size() == 2U);
  options.batch_wait = 200ms;
  const sink impatient{system};
  const auto consumer = spawn(impatient);
  AWAIT(impatient.seen() == offsets{8});
}

BOOST_AUTO_TEST_CASE(receivers_share_the_partitions_of_all_pollers) {
  make_topic(4, 100);
  options.until_end = true;
  options.partitions = {0, 1, 2, 3};
  options.pollers = 2;
  const sink first{system};
  const sink second{system};
  const auto consumer = must(try_spawn());
  consumer.deliver_to(first.handle(), second.handle());
  must(consumer.wait());
  BOOST_TEST(first.count() == 200U);
  BOOST_TEST(second.count() == 200U);
  for (const auto partition : first.partitions())
    CHECK_SAME(first.seen(partition), range(0, 100));
}

BOOST_AUTO_TEST_CASE(a_broadcast_reaches_every_receiver_and_waits_for_a_dead_ones_successor) {
  make_topic(1, 10);
  options.fan_out = fan_out::broadcast;
  const sink quick{system};
  const sink dying{system, reaction::quit};
  const auto consumer = must(try_spawn());
  consumer.deliver_to(quick.handle(), dying.handle());
  AWAIT(quick.count() >= 10 && all_in_state(consumer, partition_state::no_receiver));
  must(consumer.commit());
  CHECK_SAME(committed(), offsets{0});
  const sink successor{system};
  consumer.deliver_to(successor.handle());
  AWAIT(all_in_state(consumer, partition_state::caught_up));
  CHECK_SAME(successor.seen(), range(0, 10));
  BOOST_CHECK_THROW(consumer.deliver_to(caf::actor{}), std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(a_reader_commits_the_record_in_hand_only_when_it_is_closed) {
  make_topic(1, 3000);
  {
    reader records{must(try_spawn())};
    for (const auto& record : records)
      if (record.offset == offset{700})
        break;
  }
  CHECK_SAME(committed(), offsets{700});
  reader records{must(try_spawn())};
  BOOST_TEST(records.next()->offset == offset{700});
  BOOST_TEST(succeeds(records.close()));
  CHECK_SAME(committed(), offsets{701});
  BOOST_CHECK(!records.next() && records.has_ended());
}

BOOST_AUTO_TEST_CASE(a_reader_that_is_closed_after_an_exception_does_not_commit_the_record_that_failed) {
  make_topic(1, 10);
  reader records{must(try_spawn())};
  const auto handle_all = [&records] {
    for (const auto& record : records)
      if (record.offset == offset{4})
        throw std::runtime_error{"the database is away"};
  };
  BOOST_CHECK_THROW(handle_all(), std::runtime_error);
  BOOST_CHECK_THROW(handle_all(), std::runtime_error); // A new loop begins with the record that failed.
  BOOST_TEST(succeeds(records.close()));
  CHECK_SAME(committed(), offsets{4});
}

BOOST_AUTO_TEST_CASE(a_reader_tells_a_timeout_from_the_end) {
  make_topic(1);
  reader records{must(try_spawn())};
  BOOST_CHECK(!records.next(10ms) && !records.has_ended());
  kafka.fill(topic, 1, 1);
  BOOST_CHECK(records.next(60s));
  records.consumer().request_stop();
  BOOST_CHECK(!records.next() && records.has_ended());
  CHECK_SAME(committed(), offsets{1});
}

BOOST_AUTO_TEST_CASE(an_actor_controls_the_consumer_by_requests_and_monitors_its_end) {
  make_topic(1, 5);
  options.commit_period = 1h;
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(consumer.status().counters.acknowledged == 5);
  caf::scoped_actor self{system};
  const auto on_error = [this](const caf::error& reason) { BOOST_ERROR(from_caf(system, reason).message); };
  detail::seam::request(self, consumer.actor(), 60s, commit_request{}).receive([] {}, on_error);
  detail::seam::request(self, consumer.actor(), 60s, status_request{})
      .receive([](const consumer_status& status) { BOOST_TEST(status.partitions.at(0).committed == offset{5}); },
               on_error);
  self->monitor(consumer.actor());
  detail::seam::request(self, consumer.actor(), 60s, stop_request{}).receive([] {}, on_error);
  self->receive([](const caf::down_msg& down) { BOOST_CHECK(down.reason == caf::none); },
                caf::after(60s) >> [] { BOOST_ERROR("no down message"); });
}

BOOST_AUTO_TEST_SUITE_END()
