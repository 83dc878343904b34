// SPDX-License-Identifier: Apache-2.0
#include "support/command_fixture.hpp"
#include "support/sockets.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

using namespace weir;
using namespace weir::test;
using namespace std::string_literals;

namespace {

struct consume_fixture : command_fixture {
  [[nodiscard]] words consume(const words& more) const {
    return command("consume", topic, concat({"-G", group, "--start-position", "beginning"}, more));
  }

  [[nodiscard]] process_result run(const words& more) const { return process{consume(more)}.finish(); }
  [[nodiscard]] offsets committed() const { return kafka.committed(group, topic, 2); }

  std::string topic = kafka.create_topic(2);
};

/// Checks that each partition's whole lines go on from `next` without a gap, and returns where they end.
offsets printed_through(const std::string& output, offsets next = {0, 0}) {
  for (const auto& line : lines_of(output.substr(0, output.rfind('\n') + 1))) {
    const auto record = nlohmann::json::parse(line);
    BOOST_REQUIRE(record["offset"] == next.at(record["partition"])++);
  }
  return next;
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(command, consume_fixture)

BOOST_AUTO_TEST_CASE(it_prints_json_lines_with_chosen_types_and_names) {
  kafka.produce(topic, {{"\x40\x04\0\0\0\0\0\0"s, "\0\xff"s, 1, 1'700'000'000'000, {{"h", "v"}}},
                        {"short", "", 1},
                        {std::nullopt, std::nullopt, 1, 1'700'000'000'001}});
  const auto result = run(
      {"-e", "--key-type", "blob", "--value-type", "float64", "--rename", "message=price", "--on-malformed", "drop"});
  BOOST_TEST(result.status == 0);
  const auto start = R"({"topic":")" + topic + R"(","partition":1,"offset":)";
  CHECK_SAME(lines_of(result.output),
             (words{start + R"(0,"messageTimestamp":1700000000000,"key":"AP8=","price":2.5,"headers":[["h","v"]]})",
                    start + R"(2,"messageTimestamp":1700000000001,"key":null,"price":null,"headers":[]})"}));
  BOOST_TEST(contains(result.errors, "1 malformed"));
}

BOOST_AUTO_TEST_CASE(each_type_name_selects_its_codec) {
  kafka.produce(topic, {{"\xbf\xc0\0\0"s}, {"\xbf\xf8\0\0\0\0\0\0"s}});
  for (const auto& [type, text] : {std::pair{"int32", "-1077936128\n"},
                                   {"uint32", "3217031168\n"},
                                   {"float32", "-1.5\n"},
                                   {"int64", "-4613937818241073152\n"},
                                   {"uint64", "13832806255468478464\n"},
                                   {"float64", "-1.5\n"},
                                   {"blob", "v8AAAA==\nv/gAAAAAAAA=\n"}})
    BOOST_TEST(
        run({"-e", "--format", "value", "--value-type", type, "--replay", type, "--on-malformed", "drop"}).output ==
        text);
}

BOOST_AUTO_TEST_CASE(count_commits_exactly_what_it_printed_and_none_prints_a_summary) {
  kafka.fill(topic, 2, 2000);
  const auto result = run({"-c", "777", "--pollers", "2", "-p", "0", "1"});
  BOOST_TEST(result.status == 0);
  BOOST_TEST(lines_of(result.output).size() == 777U);
  auto found = committed();
  std::ranges::replace(found, -1, 0); // One poller may have printed all before the other had started.
  CHECK_SAME(found, printed_through(result.output));
  BOOST_TEST(run({"-e", "--format", "none"}).output.starts_with("3223 records in "));
  CHECK_SAME(committed(), (offsets{2000, 2000}));
}

BOOST_AUTO_TEST_CASE(after_kill_9_with_a_slow_reader_a_restart_leaves_no_gap) {
  kafka.fill(topic, 2, 5000);
  process first{consume({"--commit-period", "100ms", "--batch-size", "50", "-X", "session.timeout.ms=3000", "-X",
                         "heartbeat.interval.ms=300"})};
  first.read_lines(1000);
  AWAIT(committed()[0] + committed()[1] >= 500);
  first.signal(SIGKILL);
  const auto printed = printed_through(first.finish().output);
  const auto resumed = committed();
  BOOST_CHECK(resumed[0] <= printed[0] && resumed[1] <= printed[1] && printed[0] + printed[1] < 10'000);
  CHECK_SAME(printed_through(run({"-e"}).output, resumed), (offsets{5000, 5000}));
}

BOOST_AUTO_TEST_CASE(a_signal_stops_it_cleanly_even_while_nobody_reads) {
  offsets reached{0, 0};
  for (const auto signal : {SIGINT, SIGTERM, SIGHUP}) {
    kafka.fill(topic, 2, 5000);
    process running{with_hangups(consume({"--commit-period", "1h"}))};
    running.read_lines(10);
    running.signal(signal);
    const bool is_read = signal != SIGINT;
    const auto result = running.finish(is_read);
    BOOST_TEST(result.status == 0);
    BOOST_TEST(result.output.back() == '\n');
    const auto written = printed_through(result.output, reached);
    reached = committed();
    if (is_read)
      CHECK_SAME(reached, written);
    else
      BOOST_CHECK(reached[0] <= written[0] && reached[1] <= written[1] && reached[0] + reached[1] >= 10);
  }
}

BOOST_AUTO_TEST_CASE(under_nohup_it_outlives_a_hangup) {
  kafka.fill(topic, 1, 1);
  auto program = consume({});
  program[0] = beside_tests("weir");
  process running{concat({"/usr/bin/nohup"}, program)};
  running.read_lines(1);
  running.signal(SIGHUP);
  kafka.fill(topic, 1, 1);
  running.read_lines(2);
  running.signal(SIGTERM);
  CHECK_SAME(printed_through(running.finish().output), (offsets{2, 0}));
}

BOOST_AUTO_TEST_CASE(a_group_that_only_a_file_names_is_neither_joined_nor_left_out_without_a_flag) {
  kafka.fill(topic, 2, 1);
  const auto file = files.write("service.properties", "auto.offset.reset=earliest\nconsumer.group.id=" + group);
  const auto look = command("consume", topic, {"-F", file, "-e"});
  const auto refused = test::run(look);
  BOOST_TEST(ends_with(refused, 2, {"service.properties:2", "-G '" + group + "'", "--no-group"}));
  BOOST_TEST(refused.output.empty());
  BOOST_TEST(ends_with(test::run(concat(look, {"--no-group", "-G", group})), 2, {"--no-group"}));
  CHECK_SAME(printed_through(test::run(concat(look, {"--no-group"})).output), (offsets{1, 1}));
  CHECK_SAME(committed(), (offsets{-1, -1}));
  CHECK_SAME(printed_through(test::run(concat(look, {"-G", group})).output), (offsets{1, 1}));
  CHECK_SAME(committed(), (offsets{1, 1}));
}

BOOST_AUTO_TEST_CASE(an_operators_reset_wins_over_the_start_position_and_only_replay_overrules_it) {
  kafka.fill(topic, 2, 100);
  CHECK_SAME(printed_through(run({"-e"}).output), (offsets{100, 100}));
  kafka.commit(group, {topic, 0}, 90);
  const auto resumed = run({"-e"});
  BOOST_TEST(ends_with(resumed, 0, {"replay"}));
  CHECK_SAME(printed_through(resumed.output, {90, 100}), (offsets{100, 100}));
  kafka.commit(group, {topic, 0}, 40);
  CHECK_SAME(printed_through(run({"-e", "--replay", "again"}).output), (offsets{100, 100}));
}

BOOST_AUTO_TEST_CASE(a_malformed_record_stops_it_unless_it_can_become_a_dead_letter) {
  add_values(topic, {"\0\0\0\1"s, "one", "\0\0\0\2"s});
  const words numbers{"-e", "--format", "value", "--value-type", "int32"};
  const auto stopped = run(numbers);
  BOOST_TEST(ends_with(stopped, 1, {"--value-type", "--dead-letter-topic", "--on-malformed drop"}));
  BOOST_TEST(stopped.output == "1\n");
  CHECK_SAME(committed(), (offsets{1, 0}));
  const auto dead = kafka.create_topic(1);
  BOOST_TEST(run(concat(numbers, {"--dead-letter-topic", dead})).output == "2\n");
  CHECK_SAME(values_of(dead), words{"one"});
  CHECK_SAME(committed(), (offsets{3, 0}));
}

BOOST_AUTO_TEST_CASE(a_closed_pipe_stops_it_cleanly_whether_it_is_idle_or_writing) {
  for (const auto count : {1, 5000}) {
    kafka.fill(topic, 2, count);
    process running{consume({"--commit-period", "1h"})};
    running.read_lines(2);
    running.close_output();
    BOOST_TEST(running.finish().status == 0);
    const auto total = committed()[0] + committed()[1];
    BOOST_CHECK(total >= 2 && total < 2000); // A pipe holds 64 KiB.
  }
}

BOOST_AUTO_TEST_CASE(a_full_disk_is_named_and_nothing_unprinted_is_committed) {
  kafka.fill(topic, 2, 1000);
  const auto full = process{consume({}), "/dev/full"}.finish();
  BOOST_TEST(full.status == 1);
  BOOST_TEST(contains(full.errors, "cannot write to standard output: No space left on device"));
  CHECK_SAME(committed(), (offsets{0, 0}));
  // A file size limit ends the output in the middle of a line.
  const std::string file = std::filesystem::temp_directory_path() / unique_name("weir-output");
  auto limited = consume({});
  limited[0] = beside_tests("weir");
  limited.insert(limited.begin(), {"/usr/bin/prlimit", "--fsize=10000"});
  BOOST_TEST(process(limited, file).finish().status == 1);
  BOOST_TEST(read_file(file).size() == 10'000U);
  CHECK_SAME(committed(), printed_through(read_file(file)));
  std::filesystem::remove(file);
}

BOOST_AUTO_TEST_CASE(binary_values_are_raw_only_in_a_pipe) {
  const auto bytes = "\x1b[2J\xff\xc2\x9b"s;
  kafka.produce(topic, {{bytes}});
  BOOST_TEST(run({"-e", "--format", "value"}).output == bytes + '\n');
  const auto json = run({"-e", "--replay", "json"});
  BOOST_TEST(contains(json.output, "\"\\u001b[2J\xef\xbf\xbd\\u009b\""));
  BOOST_TEST(contains(json.errors, "not UTF-8"));
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
  std::array<char, 256> text{};
  BOOST_REQUIRE(terminal >= 0 && unlockpt(terminal) == 0 && ptsname_r(terminal, text.data(), text.size()) == 0);
  BOOST_TEST(process(consume({"-e", "--format", "value", "--replay", "terminal"}), text.data()).finish().status == 0);
  text = {};
  AWAIT(read(terminal, text.data(), text.size() - 1) > 0);
  BOOST_TEST(std::string{text.data()} == "\\u001b[2J\xef\xbf\xbd\\u009b\r\n");
  close(terminal);
}

BOOST_AUTO_TEST_CASE(a_large_record_is_printed_like_any_other_and_committed_only_when_its_line_is_whole) {
  topic = kafka.create_topic_with({{"max.message.bytes", "3000000"}});
  const auto value = std::string(1'500'000, 'a') + "\"\xff";
  broker{{{"message.max.bytes", "3000000"}}}.produce(topic, {{value, "\0\0\0\7"s}, {value, "seven"}});
  BOOST_TEST((values_of(topic) == words{value, value}));
  const auto encoded = lines_of(printed(topic, {"--format", "value", "--value-type", "blob"})).at(0);
  BOOST_TEST((encoded.size() == 2'000'004 && encoded.starts_with("YWFh") && encoded.ends_with("YWFhIv8=")));

  process left{consume({})};
  left.close_output();
  BOOST_TEST(left.finish().status == 0);
  BOOST_TEST(kafka.committed(group, topic, 1).at(0) <= 0);

  const auto result = run({"-e", "--key-type", "int32"});
  BOOST_TEST(ends_with(result, 1, {"key: has 5 bytes"}));
  const auto record = nlohmann::json::parse(result.output);
  BOOST_TEST((record["key"] == 7 && record["exact"]["message"] == encoded));
  CHECK_SAME(kafka.committed(group, topic, 1), (offsets{1}));
}

BOOST_AUTO_TEST_CASE(wrong_usage_exits_with_2_and_a_failure_with_1_and_both_name_the_cause) {
  const closed_port nobody;
  const std::vector<std::tuple<words, int, std::string>> cases{
      {{"weir"}, 2, "give a command"},
      {{"weir", "consume", "-t", "a"}, 2, "no brokers"},
      {consume({"--bogus"}), 2, "unknown option --bogus"},
      {consume({"-X", "sasl.password", "hunter2"}), 2, "NAME=VALUE"},
      {consume({"-X", "fetch.min.bytes=many"}), 2, "fetch.min.bytes"},
      {consume({"--value-type", "int16"}), 2, "int16"},
      {consume({"--memory-budget", "lots"}), 2, "--memory-budget: 'lots' is not a size"},
      {consume({"-c", "0"}), 2, "--count: 0 is out of range"},
      {consume({"-G", "twice"}), 2, "--group"},
      {consume({"--rename", "value=v"}), 2, "no JSON field 'value'"},
      {consume({"--pattern", "[a-z]"}), 2, "pattern cannot be combined"},
      {consume({"-p", "7"}), 1, "has no partition 7"},
      {consume({"-t", topic + "-typo"}), 1, "-typo' does not exist"},
      {{"weir", "consume", "-b", nobody.address(), "-t", "a", "--broker-timeout", "2s"}, 1, "Connection refused"},
  };
  for (const auto& [line, status, cause] : cases) {
    const auto result = process{line}.finish();
    BOOST_TEST(result.status == status, result.errors);
    BOOST_TEST(contains(lines_of(result.errors).back(), cause));
    BOOST_TEST(!contains(result.errors, "hunter2"));
    BOOST_TEST(result.output.empty());
  }
}

BOOST_AUTO_TEST_SUITE_END()
