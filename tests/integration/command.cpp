// SPDX-License-Identifier: Apache-2.0
#include "support/broker.hpp"
#include "support/process.hpp"
#include "support/sockets.hpp"
#include "support/wait.hpp"

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

using namespace weir;
using namespace weir::test;
using namespace std::string_literals;

namespace {

using words = std::vector<std::string>;

struct command_fixture {
  [[nodiscard]] words consume(const words& more) const {
    words all{"weir", "consume", "-b", kafka.address(), "-t", topic, "-G", group, "--start-position", "beginning"};
    all.insert(all.end(), more.begin(), more.end());
    return all;
  }

  [[nodiscard]] process_result run(const words& more) const { return process{consume(more)}.finish(); }
  [[nodiscard]] offsets committed() const { return kafka.committed(group, topic, 2); }

  broker kafka;
  std::string topic = kafka.create_topic(2);
  std::string group = unique_name("group");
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

BOOST_FIXTURE_TEST_SUITE(command, command_fixture)

BOOST_AUTO_TEST_CASE(it_prints_json_lines_with_chosen_types_and_names) {
  kafka.produce(topic, {{"\x40\x04\0\0\0\0\0\0"s, "\0\xff"s, 1, 1'700'000'000'000, {{"h", "v"}}},
                        {"short", "", 1},
                        {std::nullopt, std::nullopt, 1, 1'700'000'000'001}});
  const auto result = run({"-e", "--key-type", "blob", "--value-type", "float64", "--rename", "message=price"});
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
    BOOST_TEST(run({"-e", "--format", "value", "--value-type", type, "--replay", type}).output == text);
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

BOOST_AUTO_TEST_CASE(f1_after_kill_9_with_a_slow_reader_a_restart_leaves_no_gap) {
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
  kafka.fill(topic, 2, 5000);
  offsets reached{0, 0};
  for (const auto signal : {SIGINT, SIGTERM}) {
    process running{consume({"--commit-period", "1h"})};
    running.read_lines(10);
    running.signal(signal);
    const auto result = running.finish(false);
    BOOST_TEST(result.status == 0);
    BOOST_TEST(result.output.back() == '\n');
    reached = printed_through(result.output, reached);
    CHECK_SAME(committed(), reached);
  }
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
