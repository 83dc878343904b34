// SPDX-License-Identifier: Apache-2.0
// Topics that take less, or more, than a producer's defaults.
#include "support/fixture.hpp"
#include "support/totals_fixture.hpp"

#include <weir/actors/producer.hpp>

#include <future>
#include <thread>

using namespace weir;
using namespace weir::test;

namespace {

using outgoing_text = outgoing<std::string, std::string>;

struct limits_fixture : fixture {
  producer spawn_for(const property_map& config) {
    topic = kafka.create_topic_with(config);
    return must(spawn_producer(system, {.brokers = kafka.address(),
                                        .topic = topic,
                                        .broker_timeout = 30s,
                                        .properties = properties,
                                        .logger = log.logger()}));
  }

  /// Reads a topic of one malformed record.
  expected<void> write_one_dead_letter(std::size_t bytes, const property_map& config) {
    make_topic(1, 1, std::string(bytes, 'x'));
    options.dead_letter_topic = kafka.create_topic_with(config);
    options.until_end = true;
    const auto consumer = must(spawn_consumer<std::string, std::int32_t>(system, options));
    consumer.for_each([](const auto& /*next*/) {});
    return consumer.wait();
  }

  property_map properties;
};

record_set one_of(const outgoing_text& next) {
  return std::move(record_set{}.add(next));
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(topic_limits, limits_fixture)

BOOST_AUTO_TEST_CASE(small_records_all_arrive_in_order_in_a_topic_that_takes_only_small_batches) {
  const auto writer = spawn_for({{"max.message.bytes", "20000"}});
  for (int i = 0; i < 3000; ++i)
    writer.submit(one_of({std::to_string(i), std::string(100, 'x')}));
  must(writer.flush());
  offsets keys;
  for (const auto& next : read_topic(topic))
    keys.push_back(std::stoi(next.key.value_or("")));
  BOOST_CHECK(keys == range(0, 3000));
}

BOOST_FIXTURE_TEST_CASE(so_does_the_output_of_a_region, totals_fixture) {
  output = kafka.create_topic_with({{"max.message.bytes", "2000"}});
  feed(2000);
  const auto region = spawn_totals();
  check_exact();
}

BOOST_AUTO_TEST_CASE(whatever_the_topic_takes_can_be_sent) {
  const outgoing_text large{"k", std::string(2'000'000, 'x')};
  BOOST_TEST(succeeds(spawn_for({{"max.message.bytes", "4194304"}}).send(large)));
  properties["max.request.size"] = "4194304";
  BOOST_TEST(succeeds(spawn_for({{"max.message.bytes", "4194304"}}).send(large)));
}

BOOST_AUTO_TEST_CASE(a_record_of_nearly_a_megabyte_can_become_a_dead_letter) {
  must(write_one_dead_letter(999'900, {}));
  BOOST_TEST(read_topic(options.dead_letter_topic).at(0).value->size() == 999'900U);
}

BOOST_AUTO_TEST_CASE(a_dead_letter_that_cannot_fit_ends_the_consumer_before_its_record) {
  BOOST_TEST(fails_with(write_one_dead_letter(5000, {{"max.message.bytes", "2000"}}), errc::record_too_large,
                        "the dead letter of"));
  CHECK_SAME(committed(), offsets{0});
}

BOOST_AUTO_TEST_CASE(a_dead_letter_has_the_time_of_its_writing) {
  make_topic(1);
  kafka.produce(topic, {{"old", {}, 0, 1000}});
  options.dead_letter_topic = kafka.create_topic(1);
  options.until_end = true;
  const auto before = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  const auto consumer = must(try_spawn());
  consumer.for_each([](const text_record& /*next*/) { return verdict::reject("never"); });
  must(consumer.wait());
  const auto letter = read_topic(options.dead_letter_topic).at(0);
  BOOST_CHECK(letter.timestamp >= before && letter.headers.at(3) == (header{"weir.timestamp", "1000"}));
}

BOOST_AUTO_TEST_CASE(the_timestamp_0_is_never_replaced_in_silence) {
  const auto writer = spawn_for({});
  must(writer.send(outgoing_text{.value = "v", .timestamp = timestamp{}}));
  BOOST_CHECK(read_topic(topic).at(0).timestamp == timestamp{1ms});
  BOOST_TEST(log.has("cannot send the timestamp 0"));
}

BOOST_AUTO_TEST_CASE(a_mistyped_topic_is_not_created) {
  const auto writer = spawn_for({});
  const auto missing = unique_name("missing");
  BOOST_TEST(fails_with(writer.send(outgoing_text{"k", "v", missing}), errc::unknown_topic, missing));
  BOOST_TEST(kafka.replicas_of({missing, 0}).leader == -1);
}

BOOST_AUTO_TEST_CASE(each_thread_hears_of_its_own_failure_and_a_failure_without_a_handler_is_logged) {
  const auto writer = spawn_for({{"max.message.bytes", "2000"}});
  const outgoing_text large{"k", std::string(5000, 'x')};
  writer.submit(one_of(large));
  auto other = std::async(std::launch::async, [&] {
    must(writer.send(outgoing_text{"k", "v"}));
    return writer.flush();
  });
  BOOST_TEST(fails_with(other.get(), errc::record_too_large, topic));
  BOOST_TEST(fails_with(writer.flush(), errc::record_too_large, topic));
  BOOST_TEST(succeeds(writer.flush()));
  AWAIT(log.has("cannot deliver"));
}

BOOST_AUTO_TEST_CASE(a_flush_ends_although_another_thread_goes_on_submitting) {
  const auto writer = spawn_for({});
  const std::jthread other{[&writer](const std::stop_token& stop) {
    while (!stop.stop_requested())
      writer.submit(one_of({"k", "v"}));
  }};
  AWAIT(writer.status().delivered > 0);
  std::atomic<bool> is_confirmed = false;
  writer.submit(one_of({"k", "mine"}), [&is_confirmed](const auto& outcome) { is_confirmed = outcome.has_value(); });
  must(writer.flush());
  BOOST_TEST(is_confirmed.load());
}

BOOST_FIXTURE_TEST_CASE(values_of_properties_are_compared_as_librdkafka_does, totals_fixture) {
  options.properties.insert({{"acks", "ALL"}, {"enable.idempotence", "True"}});
  output = kafka.create_topic(1);
  const auto writer = must(spawn_producer(system, {.brokers = kafka.address(), .properties = {{"acks", "ALL"}}}));
  const auto& effective = writer.configuration().settings;
  BOOST_TEST(std::ranges::any_of(
      effective, [](const auto& next) { return next.name == "enable.idempotence" && next.value == "true"; }));
  feed(24);
  const auto region = spawn_totals();
  check_exact();
}

BOOST_AUTO_TEST_SUITE_END()
