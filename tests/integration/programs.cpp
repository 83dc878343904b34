// SPDX-License-Identifier: Apache-2.0
// The demo, the examples, and the parts of the documents that come from code.
#include "support/broker.hpp"
#include "support/process.hpp"

#include <filesystem>

using namespace weir::test;
using namespace std::string_literals;

BOOST_AUTO_TEST_SUITE(programs)

BOOST_AUTO_TEST_CASE(the_demo_shows_flow_backpressure_and_commands_on_the_mock_and_on_kafka) {
  for (const auto& words : {std::vector{"weir"s, "demo"s}, {"weir", "demo", "-b", broker{}.address()}}) {
    const auto result = process{words}.finish();
    BOOST_TEST(result.status == 0, result.errors);
    BOOST_TEST(contains(result.output, "partition 3  customer-3  order 3: 4 x rice"));
    BOOST_TEST(contains(result.output, "waiting for receiver"));
    BOOST_TEST(contains(result.output, "40000 records acknowledged, 40000 committed.\n\n3. "));
    BOOST_TEST(contains(result.output, "{\"action\":\"RESUME\"}\n\n4. "));
    BOOST_TEST(result.output.ends_with("After 2 resets, the last checkpoint has 40000 orders of 100 customers.\n"));
  }
}

BOOST_AUTO_TEST_CASE(the_first_example_prints_a_topic) {
  const auto* built_outside = std::getenv("WEIR_FIRST_EXAMPLE"); // NOLINT(concurrency-mt-unsafe): nothing sets it here.
  broker kafka;
  const auto topic = kafka.create_topic(1);
  kafka.produce(topic, {{"hello"}, {std::nullopt}});
  const auto result = process{{built_outside ? built_outside : "first", kafka.address(), topic}}.finish();
  BOOST_TEST(result.status == 0, result.errors);
  BOOST_TEST(result.output == "hello\n(tombstone)\n");
  const auto refused = process{{built_outside ? built_outside : "first", kafka.address(), topic + "-missing"}}.finish();
  BOOST_TEST(refused.status == 1);
  BOOST_TEST(contains(refused.errors, topic + "-missing"));
}

BOOST_AUTO_TEST_CASE(the_blocking_example_sums_by_key) {
  broker kafka;
  const auto topic = kafka.create_topic(2);
  kafka.produce(topic,
                {{"\0\0\0\0\0\0\0\2"s, "ann", 0}, {"\0\0\0\0\0\0\0\3"s, "ann", 1}, {"\0\0\0\0\0\0\1\0"s, "bo", 1}});
  const auto result = process{{"blocking", kafka.address(), topic}}.finish();
  BOOST_TEST(result.status == 0, result.errors);
  BOOST_TEST(contains(result.output, "ann 5\nbo 256\n"));
}

BOOST_AUTO_TEST_CASE(the_own_offsets_example_goes_on_where_its_file_ends) {
  broker kafka;
  const auto topic = kafka.create_topic(1);
  const std::string file = std::filesystem::temp_directory_path() / unique_name("weir-archive");
  for (const auto* value : {"first", "second"}) {
    kafka.produce(topic, {{value}});
    BOOST_TEST(process({"own_offsets", kafka.address(), topic, file}).finish().status == 0);
  }
  BOOST_TEST(read_file(file) == topic + " 0 0 first\n" + topic + " 0 1 second\n");
  std::filesystem::remove(file);
}

BOOST_AUTO_TEST_CASE(the_options_page_holds_the_table_that_weir_options_prints) {
  const auto table = process{{"weir", "options"}}.finish().output;
  BOOST_TEST(contains(table, "| `batch_size` | `--batch-size` | 1 to 1000000 | `500` |"));
  BOOST_TEST(read_file("docs/options.md").find(table) != std::string::npos);
}

BOOST_AUTO_TEST_SUITE_END()
