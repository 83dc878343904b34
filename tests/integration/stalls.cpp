// SPDX-License-Identifier: Apache-2.0
// A stall names its cause, and one trouble does not hold up the rest.
#include "support/fixture.hpp"
#include "support/restricted_user.hpp"
#include "support/totals_fixture.hpp"

#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/direct/make_fetcher.hpp>

#include <spdlog/logger.h>

using namespace weir;
using namespace weir::test;

namespace {

struct rights_fixture : fixture {
  rights_fixture() : fixture{{{"bootstrap.servers", address_in("-secure")}}} {
    make_topic(1, 5);
    options.brokers.clear();
    options.properties.merge(user.properties());
    options.broker_timeout = 10min; // So that a refusal which waits for it fails the test.
    options.metadata_refresh = 200ms;
  }

  restricted_user user{"erin"};
};

struct mock_with_output : totals_fixture {
  mock_with_output() : totals_fixture{{{"test.mock.num.brokers", "3"}}} { output = kafka.create_topic(1); }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(stalls, fixture)

BOOST_FIXTURE_TEST_CASE(a_denied_group_is_named_at_once, rights_fixture) {
  user.grant({may::read_topic(topic)});
  const sink receiver{system};
  const auto read = [&] {
    return try_spawn().and_then([&](const text_consumer& consumer) {
      consumer.deliver_to(receiver.handle());
      return consumer.wait();
    });
  };
  BOOST_TEST(fails_with(read(), errc::denied, "Read on the group '" + options.group_id + "'"));
  user.grant({may::describe_group(options.group_id)});
  BOOST_TEST(fails_with(read(), errc::denied, "Read on the group '" + options.group_id + "'"));
}

BOOST_FIXTURE_TEST_CASE(a_topic_that_may_not_be_read_says_so_and_the_others_flow, rights_fixture) {
  const auto closed = kafka.create_topic(1, "z" + topic);
  kafka.fill(closed, 1, 3);
  options.topics = {topic, closed};
  options.commit_period = 100ms;
  user.grant({may::read_topic(topic), may::describe_topic(closed), may::read_group(options.group_id)});
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(committed() == offsets{5});
  AWAIT(contains(consumer.status().partitions.at(1).detail, "Read on the topic '" + closed + "'"));
  user.grant({may::read_topic(closed)});
  AWAIT(is_done_at(consumer, {5, 3}));
}

BOOST_AUTO_TEST_CASE(an_open_transaction_is_named_with_its_offset) {
  make_topic(1, 3);
  const auto commit = kafka.begin_transaction(topic, {{"inside"}});
  kafka.fill(topic, 1, 2);
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  AWAIT(all_in_state(consumer, partition_state::waiting_for_transaction));
  BOOST_TEST(contains(consumer.status().partitions.at(0).detail, "open at offset 3"));
  commit();
  AWAIT(receiver.seen() == range(0, 6) && all_in_state(consumer, partition_state::caught_up));
}

BOOST_AUTO_TEST_CASE(thousands_of_unknown_topics_are_refused_with_a_few_requests) {
  use_control_input();
  options.properties["debug"] = "protocol";
  const sink receiver{system};
  const auto consumer = spawn(receiver);
  subscribe_request wanted;
  while (wanted.topics.size() < 10'000)
    wanted.topics.push_back("missing-" + std::to_string(wanted.topics.size()));
  std::atomic<int> requests = 0;
  log.on_line([&requests](std::string_view line) { requests += contains(line, "Sent MetadataRequest") ? 1 : 0; });
  log.logger()->set_level(spdlog::level::debug);
  BOOST_TEST(fails_with(consumer.apply(wanted), errc::unknown_topic, "does not exist"));
  must(consumer.stop());
  log.logger()->set_level(spdlog::level::off);
  BOOST_TEST((requests > 0 && requests < 1000), requests << " requests");
}

BOOST_AUTO_TEST_CASE(a_fetch_client_that_cannot_be_made_is_an_error) {
  make_topic(1);
  auto settled = must(detail::settle_options(options));
  settled.properties.insert({{"security.protocol", "ssl"}, {"ssl.ca.location", "/no/such/file"}});
  for (const auto choice : {fetcher::direct, fetcher::librdkafka}) {
    settled.fetcher = choice;
    const auto made = detail::make_fetcher(
        settled, {.budget = 1U << 20U, .batch_size = 1, .batch_bytes = 1000, .allowance = 1U << 20U},
        std::make_shared<detail::waker>());
    BOOST_REQUIRE(!made);
    BOOST_TEST(contains(made.error().message, "ssl.ca.location"));
  }
}

BOOST_AUTO_TEST_CASE(a_budget_beyond_the_range_of_librdkafka_works_with_either_fetcher) {
  make_topic(1, 5);
  options.memory_budget = std::uint64_t{32} << 30U;
  options.group_id.clear();
  for (const auto choice : {fetcher::direct, fetcher::librdkafka}) {
    options.fetcher = choice;
    CHECK_SAME(read_to_end()[0], range(0, 5));
  }
}

BOOST_FIXTURE_TEST_CASE(a_regions_commit_keeps_its_timeout_behind_a_stuck_stage, totals_fixture) {
  std::atomic<bool> is_stuck = false;
  std::atomic<bool> is_released = false;
  const auto region = must(try_totals([&](const amount& next, std::int64_t& total, amounts& out) {
    is_stuck = true;
    eventually([&] { return is_released.load(); });
    add_up(next, total, out);
  }));
  feed(4);
  AWAIT(is_stuck.load());
  BOOST_TEST(fails_with(region.commit(200ms), errc::commit_failed, "in time"));
  is_released = true;
  check_exact();
}

BOOST_FIXTURE_TEST_CASE(exactly_once_output_is_refused_on_a_broker_before_2_5, mock_with_output) {
  constexpr std::int16_t init_producer_id = 22;
  rd_kafka_mock_set_apiversion(kafka.mock(), init_producer_id, 0, 2);
  const auto outcome = try_totals(add_up).and_then([](const region_consumer& region) { return region.wait(); });
  BOOST_TEST(fails_with(outcome, errc::unsupported, "Kafka 2.5 or later"));
}

BOOST_AUTO_TEST_SUITE_END()
