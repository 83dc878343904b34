// SPDX-License-Identifier: Apache-2.0
#include "conformance_fixture.hpp"
#include "support/process.hpp"

using namespace weir;
using namespace weir::test;

BOOST_FIXTURE_TEST_SUITE(quota, conformance_fixture)

BOOST_AUTO_TEST_CASE(a_throttled_fetcher_loses_nothing_and_reports_neither_trouble_nor_an_early_end) {
  const auto client = unique_name("throttled");
  const auto limited = run({script("kafka"), "quota", client, "200000", "--dir", kafka_dir()});
  BOOST_REQUIRE_MESSAGE(limited.status == 0, limited.errors);
  auto log = make_log("quota"); // The broker hears of the quota before it hears of this topic.
  const auto producer = open_producer("none");
  for (int batch = 0; batch < 15; ++batch)
    write(log, producer, std::vector(10, input{.value = make_bytes(2000), .timestamp = base_timestamp + batch}));
  await_ends(log);

  auto options = options_for({log});
  options.client_id = client;
  options.properties["max.partition.fetch.bytes"] = "50000";
  fetcher_pair pair{options, isolation::read_committed};
  const auto begun = std::chrono::steady_clock::now();
  pair.start(log.source(), 0);
  bool has_ended_early = false;
  eventually([&] {
    const bool is_over = pair.poll_until_over(log);
    for (const auto* each : {&pair.direct, &pair.librdkafka})
      has_ended_early |= each->of(log.source()).is_over() && each->of(log.source()).position < log.end;
    return is_over;
  });
  BOOST_TEST(pair.compare(log) == 150U);
  BOOST_TEST(!has_ended_early);
  // The log is larger than the quota of one second, which is all that scripts/kafka lets a client take at once.
  for (const auto* each : {&pair.direct, &pair.librdkafka})
    BOOST_CHECK_MESSAGE(each->of(log.source()).last_change - begun > 900ms, "the broker has not throttled it");
}

BOOST_AUTO_TEST_SUITE_END()
