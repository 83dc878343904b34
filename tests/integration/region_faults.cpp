// SPDX-License-Identifier: Apache-2.0
// A region whose store, broker or records fail.
#include "support/hooked_store.hpp"
#include "support/totals_fixture.hpp"

using namespace weir;
using namespace weir::test;

namespace {

struct mock_totals : totals_fixture {
  mock_totals() : totals_fixture{{{"test.mock.num.brokers", "1"}}} {}

  void refuse(std::int16_t request, rd_kafka_resp_err_t code, std::size_t times) const {
    const std::vector codes(times, code);
    rd_kafka_mock_push_request_errors_array(kafka.mock(), request, codes.size(), codes.data());
  }
};

/// Broker 2 has no role. It stands in for a missing leader, on which the mock of librdkafka 2.14 crashes.
struct spare_broker_totals : totals_fixture {
  spare_broker_totals() : totals_fixture{{{"test.mock.num.brokers", "2"}}} {
    rd_kafka_mock_coordinator_set(kafka.mock(), "group", options.group_id.c_str(), 1);
    for (const auto partition : options.partitions)
      rd_kafka_mock_partition_set_leader(kafka.mock(), topic.c_str(), partition, 1);
  }
};

void choke_on_7(const amount& next, std::int64_t& total, amounts& out) {
  add_up(next, total, out);
  if (next.value == 7)
    throw std::runtime_error{"seven"};
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(region_faults, totals_fixture)

BOOST_FIXTURE_TEST_CASE(a_partition_without_a_leader_keeps_its_state_through_a_restore, spare_broker_totals) {
  feed(40);
  const auto running = spawn_totals();
  check_exact();
  rd_kafka_mock_broker_set_down(kafka.mock(), 2);
  rd_kafka_mock_partition_set_leader(kafka.mock(), topic.c_str(), 1, 2);
  must(running.apply(reset_request{}));
  must(running.commit());
  BOOST_CHECK(stored() == wanted);
  rd_kafka_mock_partition_set_leader(kafka.mock(), topic.c_str(), 1, 1);
  feed(40);
  check_exact();
}

BOOST_FIXTURE_TEST_CASE(a_checkpoint_succeeds_though_kafka_refuses_the_commit, mock_totals) {
  refuse(8 /* OffsetCommit */, RD_KAFKA_RESP_ERR_OFFSET_METADATA_TOO_LARGE, 10'000);
  feed(40);
  const auto running = spawn_totals();
  check_exact();
  AWAIT(running.status().counters.failed_commits > 0);
  BOOST_TEST(succeeds(running.apply(checkpoint_request{})));
  BOOST_TEST(succeeds(running.stop()));
  BOOST_TEST(running.status().counters.resets == 0U);
}

BOOST_FIXTURE_TEST_CASE(a_send_that_fails_after_the_drain_began_fails_the_checkpoint_and_is_replayed, mock_totals) {
  output = kafka.create_topic(1);
  settings.exactly_once = false;
  settings.checkpoint_period = 1h;
  settings.output.linger = 2s;
  std::atomic<int> handled = 0;
  feed(4);
  refuse(0 /* Produce */, RD_KAFKA_RESP_ERR_INVALID_RECORD, 1);
  const auto running = must(try_totals([&handled](const amount& next, std::int64_t& total, amounts& out) {
    add_up(next, total, out);
    ++handled;
  }));
  AWAIT(handled >= 4);
  BOOST_TEST(fails_with(running.apply(checkpoint_request{}), errc::record_failed, "cannot deliver"));
  BOOST_TEST(checkpointed() == 0);
  AWAIT(handled == 8 && running.commit());
  check_exact();
}

BOOST_AUTO_TEST_CASE(output_that_is_not_confirmed_holds_back_the_input_only_at_its_bound) {
  output = kafka.create_topic(12);
  settings.exactly_once = false;
  settings.checkpoint_period = 1h;
  settings.output.linger = 10min;
  settings.output.delivery_timeout = 20min;
  std::atomic<int> handled = 0;
  feed(60'000);
  const auto running = must(try_totals([&handled](const amount& next, std::int64_t& total, amounts& out) {
    add_up(next, total, out);
    ++handled;
  }));
  AWAIT(handled > 20'000); // Credit alone would allow 8,000.
  BOOST_TEST(holds_for(1s, [&] { return handled < 45'000; }));
  BOOST_TEST(running.status().counters.acknowledged == 0U);
  BOOST_TEST(!running.stop(500ms));
  BOOST_TEST(checkpointed() == 0);
}

BOOST_AUTO_TEST_CASE(a_store_that_is_down_or_slow_fails_checkpoints_until_it_is_back) {
  enum class health : std::uint8_t { well, down, slow };
  static std::atomic<health> state;
  state = health::well;
  const auto plain = settings.store;
  settings.store = hooked_store::address(plain.text, [](hooked_store::moment when) {
    if (state == health::down && when == hooked_store::moment::before)
      throw detail::sql::failure{errc::client_failed, "the disk is full"};
    eventually([] { return state != health::slow; });
  });
  settings.store_timeout = 1s;
  settings.max_resets = 1;
  const auto running = spawn_totals();
  settings.store = plain;
  for (const auto& [trouble, reason] :
       {std::pair{health::down, "the disk is full"}, {health::slow, "did not answer within 1s"}}) {
    feed(40);
    check_exact();
    const auto before = stored();
    AWAIT(running.status().detail.empty());
    state = trouble;
    AWAIT(contains(running.status().detail, reason));
    feed(40);
    BOOST_TEST(contains(running.apply_json(R"({"action":"CHECKPOINT"})").text, reason));
    BOOST_CHECK(stored() == before);
    state = health::well;
    check_exact();
  }
}

BOOST_AUTO_TEST_CASE(a_record_that_fails_on_every_replay_stops_the_region_and_is_named) {
  feed(40);
  settings.max_resets = 3;
  const auto outcome = must(try_totals(choke_on_7)).wait();
  BOOST_TEST(fails_with(outcome, errc::record_failed,
                        "offset 1 of " + topic + "[2]: the handler threw: seven (after 3 reset(s))"));
}

BOOST_AUTO_TEST_CASE(with_a_dead_letter_topic_it_goes_there_once_inside_the_transaction) {
  feed(40);
  kafka.produce(topic, {{"not a number", "bad"}});
  options.dead_letter_topic = kafka.create_topic(1);
  options.on_malformed = on_malformed::dead_letter;
  options.max_attempts = 3;
  options.until_end = true;
  output = kafka.create_topic(1);
  must(must(try_totals(choke_on_7)).wait());
  wanted["key6"] -= 7;
  BOOST_CHECK(stored() == wanted);
  BOOST_TEST(read_topic(output).size() == 39U);
  std::map<std::string, text_record> letters;
  for (const auto& next : read_topic(options.dead_letter_topic))
    BOOST_TEST(letters.emplace(*next.key, next).second);
  BOOST_TEST(*letters.at("bad").value == "not a number");
  BOOST_TEST(*letters.at("key6").value == int64_bytes(7));
  BOOST_CHECK(letters.at("key6").headers.back() == (header{"weir.attempts", "3"}));
}

BOOST_AUTO_TEST_CASE(plugins_for_the_output_are_refused) {
  output = kafka.create_topic(1);
  settings.output.user_libs = {"plugin.so"};
  BOOST_TEST(fails_with(try_totals(add_up), errc::invalid_option, "output: it takes no plugins"));
}

BOOST_AUTO_TEST_CASE(timeouts_that_cannot_work_together_are_refused) {
  output = kafka.create_topic(1);
  settings.checkpoint_period = 10s;
  settings.transaction_timeout = 10s;
  BOOST_TEST(fails_with(try_totals(add_up), errc::invalid_option, "must be longer than checkpoint_period (10s)"));
  settings.transaction_timeout = 20s;
  settings.output.delivery_timeout = 1min;
  BOOST_TEST(fails_with(try_totals(add_up), errc::invalid_option, "cannot outlive its transaction"));
}

BOOST_AUTO_TEST_SUITE_END()
