// SPDX-License-Identifier: Apache-2.0
// Verdicts, retries and dead letters, outside a region.
#include "support/fixture.hpp"
#include "support/process.hpp"

#include <weir/weir.hpp>

using namespace weir;
using namespace weir::test;

namespace {

struct retry_fixture : fixture {
  explicit retry_fixture(property_map client = {}) : fixture{std::move(client)} {
    options.dead_letter_topic = kafka.create_topic(1);
    options.max_attempts = 3;
  }

  /// Notes the records that are done.
  text_consumer spawn_judge(std::function<verdict(const text_record&)> decide) {
    auto spawned = must(try_spawn());
    spawned.for_each([this, decide = std::move(decide)](const text_record& next) {
      const std::scoped_lock lock{mutex};
      handled.push_back(next.offset.value);
      return decide(next);
    });
    return spawned;
  }

  std::mutex mutex;
  offsets handled;
};

struct mock_retry : retry_fixture {
  mock_retry() : retry_fixture{{{"test.mock.num.brokers", "1"}}} { options.partitions = {0}; }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(retries, retry_fixture)

BOOST_AUTO_TEST_CASE(bad_records_in_a_batch_of_500_take_no_other_with_them_and_can_be_sent_back) {
  make_topic(1, 100);
  kafka.produce(topic, {{"rejected", "k", 0, 1'700'000'000'000, {{"own", "header"}}}, {"failing"}, {"flaky"}});
  kafka.fill(topic, 1, 397);
  use_batches_of(500);
  options.until_end = true;
  const auto consumer = spawn_judge([tries = 0](const text_record& next) mutable {
    if (next.value == "rejected")
      return verdict::reject("never");
    return next.value == "failing" || (next.value == "flaky" && ++tries < 3) ? verdict::retry("not now")
                                                                             : verdict::done();
  });
  must(consumer.wait());
  CHECK_SAME(handled, (range(0, 102) + offsets{101, 101, 102, 102} + range(102, 500)));
  CHECK_SAME(committed(), offsets{500});
  BOOST_TEST(consumer.status().counters.dead_letters == 2U);
  const auto letters = read_topic(options.dead_letter_topic);
  BOOST_REQUIRE(letters.size() == 2U);
  const std::vector<header> headers{{"own", "header"},
                                    {"weir.topic", topic},
                                    {"weir.partition", "0"},
                                    {"weir.offset", "100"},
                                    {"weir.timestamp", "1700000000000"},
                                    {"weir.reason", "never"},
                                    {"weir.attempts", "1"}};
  BOOST_CHECK(letters[0].key == "k" && letters[0].value == "rejected" && letters[0].headers == headers);
  BOOST_CHECK(letters[1].value == "failing" && letters[1].headers.back().value == "3");

  BOOST_TEST(run({"weir", "redrive", "-b", kafka.address(), "-t", options.dead_letter_topic, "-G",
                  options.group_id + "-back", "--from-beginning"})
                 .output == "2 record(s) sent back\n");
  BOOST_TEST(
      run({"weir", "redrive", "-b", kafka.address(), "-t", options.dead_letter_topic, "-G", options.group_id + "-back"})
          .output == "0 record(s) sent back\n");
  const auto all = read_topic(topic);
  BOOST_REQUIRE(all.size() == 502U);
  BOOST_CHECK(all[500].key == "k" && all[500].value == "rejected" && all[500].headers == all[100].headers &&
              all[500].timestamp == all[100].timestamp);
  BOOST_TEST(contains(run({"weir", "redrive", "-b", kafka.address(), "-t", topic, "-G", options.group_id + "-wrong",
                           "--from-beginning"})
                          .errors,
                      "no dead letter of Weir's"));
}

BOOST_AUTO_TEST_CASE(a_batch_that_fails_as_a_whole_is_halved_until_the_failing_record_is_found) {
  make_topic(1, 64);
  options.until_end = true;
  const sink receiver{system, [](const delivery& next) {
                        return std::ranges::count(next.records, offset{37}, &text_record::offset) > 0
                                   ? reaction::refuse
                                   : reaction::acknowledge;
                      }};
  must(spawn(receiver).wait());
  const auto letters = read_topic(options.dead_letter_topic);
  BOOST_REQUIRE(letters.size() == 1U);
  BOOST_CHECK(letters[0].headers.at(2).value == "37");
  CHECK_SAME(committed(), offsets{64});
}

BOOST_AUTO_TEST_CASE(without_a_dead_letter_topic_a_rejected_record_stops_the_consumer_before_it) {
  make_topic(1, 10);
  options.dead_letter_topic.clear();
  const auto consumer = spawn_judge(
      [](const text_record& next) { return next.offset.value == 4 ? verdict::reject("never") : verdict::done(); });
  BOOST_TEST(fails_with(consumer.wait(), errc::record_failed, "at offset 4"));
  CHECK_SAME(committed(), offsets{4});
}

BOOST_AUTO_TEST_CASE(malformed_records_can_be_dead_letters) {
  make_topic(1, 3, "1234");
  kafka.produce(topic, {{"123"}});
  options.on_malformed = on_malformed::dead_letter;
  options.until_end = true;
  const auto consumer = must(spawn_consumer<std::string, std::int32_t>(system, options));
  consumer.for_each([](const auto& /*next*/) {});
  must(consumer.wait());
  BOOST_TEST(contains(*read_topic(options.dead_letter_topic).at(0).headers.at(4).value, "has 3 bytes"));
}

BOOST_AUTO_TEST_CASE(an_outage_uses_no_attempts_stays_in_the_budget_and_keeps_the_membership) {
  make_topic(1, 4000, std::string(500, 'x'));
  options.memory_budget = 256 << 10U;
  options.retry_backoff = 1ms;
  options.properties.insert({{"session.timeout.ms", "2000"}, {"max.poll.interval.ms", "2000"}});
  std::atomic<bool> is_out = true;
  const auto consumer = spawn_judge(
      [&is_out](const text_record&) { return is_out ? verdict::try_later("the database is away") : verdict::done(); });
  AWAIT(all_in_state(consumer, partition_state::retrying));
  BOOST_TEST(holds_for(2500ms, [&] { return bytes_held(consumer) < 1'500'000; }));
  BOOST_TEST(contains(consumer.status().partitions.at(0).detail, "the database is away"));
  is_out = false;
  AWAIT(is_done_at(consumer, {4000}));
  BOOST_TEST(std::ranges::count(handled, 0) > 5);
  BOOST_TEST(consumer.status().counters.rebalances == 1U);
  must(consumer.stop());
  BOOST_TEST(read_topic(options.dead_letter_topic).empty());
}

BOOST_FIXTURE_TEST_CASE(the_offset_waits_for_a_dead_letter_that_fails, mock_retry) {
  make_topic(1, 10);
  const std::vector codes(10'000, RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
  rd_kafka_mock_push_request_errors_array(kafka.mock(), 0 /* Produce */, codes.size(), codes.data());
  const auto consumer = spawn_judge(
      [](const text_record& next) { return next.offset.value == 4 ? verdict::reject("never") : verdict::done(); });
  AWAIT(all_in_state(consumer, partition_state::waiting_for_broker));
  BOOST_TEST(contains(consumer.status().partitions.at(0).detail, "the dead letter of"));
  must(consumer.commit());
  BOOST_TEST(committed().at(0) <= 4);
  rd_kafka_mock_clear_request_errors(kafka.mock(), 0);
  AWAIT(is_done_at(consumer, {10}));
  must(consumer.stop());
  BOOST_TEST(read_topic(options.dead_letter_topic).size() == 1U);
}

BOOST_AUTO_TEST_SUITE_END()
