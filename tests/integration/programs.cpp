// SPDX-License-Identifier: Apache-2.0
// The demo, the examples, and the parts of the documents that come from code.
#include "support/broker.hpp"
#include "support/process.hpp"
#include "support/scratch_dir.hpp"
#include "support/totals_fixture.hpp"

#include <csignal>
#include <filesystem>
#include <fstream>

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

BOOST_FIXTURE_TEST_CASE(the_check_orders_example_prints_good_orders_and_sets_bad_ones_aside, fixture) {
  make_topic(1);
  const auto letters = kafka.create_topic(1);
  kafka.produce(topic, {{R"({"customer":"ann","cents":0})"}, {"{"}, {R"({"customer":"bo","cents":450})"}});
  const auto result = run({"check_orders", kafka.address(), topic, letters});
  BOOST_TEST(result.status == 0, result.errors);
  BOOST_TEST(result.output == "bo 450\n");
  BOOST_TEST(contains(result.errors, "assigned 1 partitions"));
  BOOST_TEST(read_topic(letters).size() == 2U);
}

BOOST_FIXTURE_TEST_CASE(the_send_prices_example_sends_three_prices, fixture) {
  make_topic(1);
  const auto result = run({"send_prices", kafka.address(), topic});
  BOOST_TEST(result.status == 0, result.errors);
  BOOST_TEST(result.output == "tea is at offset 0 of partition 0\n2 more are delivered\n");
  BOOST_TEST(read_topic(topic).at(2).value.value() == "520");
}

BOOST_FIXTURE_TEST_CASE(the_accounts_example_keeps_its_balances_between_runs, fixture) {
  make_topic(1);
  const auto balances = kafka.create_topic(1);
  const scratch_dir files;
  for (const auto cents : {2, 3}) {
    kafka.produce(topic, {{int64_bytes(cents), "ann"}});
    const auto result = run({"accounts", kafka.address(), topic, balances, files.path() + "/store.db"});
    BOOST_TEST(result.status == 0, result.errors);
  }
  BOOST_TEST(read_topic(balances).at(1).value.value() == "5 cents after deposit 2");
}

BOOST_FIXTURE_TEST_CASE(the_service_example_commits_at_sigterm, fixture) {
  make_topic(1, 2);
  const scratch_dir files;
  const auto properties = files.path() + "/client.properties";
  std::ofstream{properties} << "bootstrap.servers=" << kafka.address() << "\nauto.offset.reset=earliest\n";
  process service{{"service", properties, topic, "0", "0"}};
  service.read_lines(2);
  service.signal(SIGTERM);
  const auto result = service.finish();
  BOOST_TEST(result.status == 0, result.errors);
  BOOST_TEST(result.output == "0 0 5\n0 1 5\n");
  CHECK_SAME(kafka.committed("service", topic, 1), offsets{2});
}

BOOST_FIXTURE_TEST_CASE(the_tutorials_programs_read_each_order_once_and_sum_them, fixture) {
  kafka.create_topic(1, "orders");
  kafka.create_topic(1, "totals");
  const scratch_dir files;
  for (const std::string cents : {"450", "150"}) {
    kafka.produce("orders", {{int64_bytes(std::stoi(cents)), "ann"}});
    BOOST_TEST(run({"read_orders", kafka.address()}).output.substr(1) == " ann " + cents + '\n');
    const auto result =
        run({"/usr/bin/env", "-C", files.path(), beside_tests("sum_orders"), kafka.address(), "--until-end"});
    BOOST_TEST(result.status == 0, result.errors);
  }
  const auto written = read_topic("totals");
  BOOST_CHECK(written.size() == 2 && written.back().value == int64_bytes(600));
  kafka.delete_topic("orders");
  kafka.delete_topic("totals");
}

BOOST_AUTO_TEST_CASE(the_options_page_holds_the_table_that_weir_options_prints) {
  const auto table = process{{"weir", "options"}}.finish().output;
  BOOST_TEST(contains(table, "| `batch_size` | `--batch-size` | 1 to 1000000 | `500` |"));
  BOOST_TEST(read_file("docs/options.md").find(table) != std::string::npos);
}

BOOST_AUTO_TEST_SUITE_END()
