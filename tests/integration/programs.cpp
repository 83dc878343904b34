// SPDX-License-Identifier: Apache-2.0
// The demo, the examples, and the parts of the documents that come from code.
#include "support/broker.hpp"
#include "support/process.hpp"
#include "support/scratch_dir.hpp"
#include "support/totals_fixture.hpp"
#include "timed_fixture.hpp"

#include <weir/protocol/detail/timed/task_group.hpp>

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
    BOOST_TEST(!contains(result.errors, "AUTOCREATE"));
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

BOOST_FIXTURE_TEST_CASE(window_counts_writes_each_count_and_each_late_record_once_although_it_is_killed, fixture) {
  make_topic(2);
  const scratch_dir files;
  const auto counts = kafka.create_topic(1);
  const auto late = kafka.create_topic(1);
  const auto words =
      example_words("window_counts", {"--store", files.path() + "/store.db", "--output", counts, "--late", late,
                                      "--size", "10s", "--max-delay", "2s", "-X", "transaction.timeout.ms=5000"});
  std::map<std::string, int> wanted;
  std::multiset<std::string> wanted_late;
  std::array<std::int64_t, 2> highest{};
  std::int64_t fed = 0;
  const auto feed = [&] {
    std::vector<input> records;
    for (const auto end = fed + 500; fed < end; ++fed) {
      const auto key = "key" + std::to_string(fed % 6);
      const auto time = hour_of_yesterday() + 100 * fed - (fed % 7 == 0 ? fed % 130 * 100 : 0);
      records.push_back({std::to_string(fed), key, static_cast<std::int32_t>(fed % 2), time});
      auto& clock = highest.at(static_cast<std::size_t>(fed % 2));
      clock = std::max(clock, time);
      if (const auto start = time / 10'000 * 10'000; clock - 2000 >= start + 10'000)
        wanted_late.insert(std::to_string(fed));
      else
        ++wanted[key + ' ' + std::to_string(start) + ' ' + std::to_string(start + 10'000)];
    }
    kafka.produce(topic, records);
  };
  {
    process killed{words};
    feed();
    AWAIT(committed() == offsets(2, 250));
    const sink uncommitted{system};
    options.topics = {counts};
    options.group_id.clear();
    options.start_position = weir::start_position::end;
    options.properties = {{"isolation.level", "read_uncommitted"}};
    const auto watcher = spawn(uncommitted);
    feed();
    AWAIT(uncommitted.count() > 0); // Its transaction is most likely still open.
    killed.signal(SIGKILL);
    BOOST_TEST(killed.finish().status == 128 + SIGKILL);
  }
  feed();
  process successor{words};
  kafka.produce(topic, {{"now", "last", 0}, {"now", "last", 1}});
  AWAIT(contains(successor.errors(), "assigned"));
  AWAIT(read_topic(counts).size() >= wanted.size() && read_topic(late).size() >= wanted_late.size());
  successor.signal(SIGTERM);
  BOOST_TEST(successor.finish().status == 0);
  std::map<std::string, int> written;
  for (const auto& next : read_topic(counts))
    BOOST_TEST(written.emplace(next.key.value(), std::stoi(next.value.value())).second);
  BOOST_CHECK(written == wanted);
  std::multiset<std::string> written_late;
  for (const auto& next : read_topic(late))
    written_late.insert(next.value.value());
  BOOST_CHECK(!written_late.empty() && written_late == wanted_late);
}

BOOST_FIXTURE_TEST_CASE(the_payments_program_gives_what_the_tutorial_shows_and_a_later_run_goes_on, fixture) {
  const std::vector<std::string> topics{"accounts", "payments", "receipts", "alerts", "sums", "payments-dead"};
  for (const auto& name : topics)
    kafka.create_topic(1, name);
  const scratch_dir files;
  const auto at = [](int second) { return std::to_string(hour_of_yesterday() + std::int64_t{1000} * second); };
  const auto pay = [&](const std::string& account, const std::string& merchant, int cents, int second) -> input {
    return {R"({"merchant":")" + merchant + R"(","cents":)" + std::to_string(cents) + R"(,"at":)" + at(second) + "}",
            account};
  };
  kafka.produce("accounts", {{"Ann", "a1", 0, hour_of_yesterday()}});
  for (const auto& records : {std::vector{pay("a1", "cafe", 450, 0), pay("a1", "cafe", 300, 2)},
                              {pay("a1", "books", 900, 4), pay("a2", "cafe", 200, 120)}}) {
    kafka.produce("payments", records);
    const auto result =
        run({"/usr/bin/env", "-C", files.path(), beside_tests("payments"), kafka.address(), "--until-end"});
    BOOST_TEST(result.status == 0, result.errors);
  }
  const auto text_of = [this](const std::string& name) {
    std::string text;
    for (const auto& next : read_topic(name))
      text += next.key.value() + ':' + next.value.value() + '\n';
    return text;
  };
  BOOST_TEST(text_of("receipts") == "a1:Ann pays 450 to cafe\na1:Ann pays 300 to cafe\na1:Ann pays 900 to books\n"
                                    "a2:a stranger pays 200 to cafe\n");
  BOOST_TEST(text_of("alerts") == "a1 " + at(0) + ' ' + at(4) + ':' + int64_bytes(3) + '\n');
  const auto minute = ' ' + at(0) + ' ' + at(60) + ':';
  BOOST_TEST(text_of("sums") == "books" + minute + int64_bytes(900) + "\ncafe" + minute + int64_bytes(750) + '\n');
  for (const auto& name : topics)
    kafka.delete_topic(name);
  kafka.delete_topic(weir::detail::rekey_topic_name("payments", "payments", "by-merchant"));
}

BOOST_FIXTURE_TEST_CASE(the_silent_sensors_example_reports_a_sensor_of_an_earlier_run_once, fixture) {
  make_topic(1);
  const auto alerts = kafka.create_topic(1);
  const scratch_dir files;
  const auto reading = [](const std::string& sensor, int second) -> input {
    return {int64_bytes(0), sensor, 0, hour_of_yesterday() + std::int64_t{1000} * second};
  };
  for (const auto& records : {std::vector{reading("attic", 0), reading("cellar", 1), reading("cellar", 59)},
                              {reading("cellar", 100)},
                              {reading("cellar", 150)}}) {
    kafka.produce(topic, records);
    const auto result = run({"silent_sensors", kafka.address(), topic, alerts, files.path() + "/store.db"});
    BOOST_TEST(result.status == 0, result.errors);
  }
  const auto written = read_topic(alerts);
  BOOST_CHECK(written.size() == 1 && written[0].key == "attic" && written[0].value == "silent for a minute");
}

BOOST_AUTO_TEST_CASE(the_join_test_example_passes) {
  const auto result = run({"join_test"});
  BOOST_TEST(result.status == 0, result.errors);
}

BOOST_AUTO_TEST_CASE(the_options_page_holds_the_table_that_weir_options_prints) {
  const auto table = process{{"weir", "options"}}.finish().output;
  BOOST_TEST(contains(table, "| `batch_size` | `--batch-size` | 1 to 1000000 | `500` |"));
  BOOST_TEST(read_file("docs/options.md").find(table) != std::string::npos);
}

BOOST_AUTO_TEST_SUITE_END()
