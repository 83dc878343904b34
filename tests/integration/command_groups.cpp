// SPDX-License-Identifier: Apache-2.0
// `weir groups list`, `describe` and `delete`, beside Kafka's own ConsumerGroupCommand.
#include "support/admin_fixture.hpp"
#include "support/sockets.hpp"
#include "support/terminal.hpp"

#include <csignal>
#include <set>

using namespace weir;
using namespace weir::test;

namespace {

struct lag_fixture : admin_fixture {
  /// Kafka's tool has no row for a partition with neither a commit nor an owner.
  void check_against_kafkas_tool(const json_rows& rows) const {
    std::set<std::string> ours;
    for (const auto& row : rows)
      if (!row["commit"].is_null() || !row["owner"].is_null())
        ours.insert(as_lines({group, as_word(row["topic"]), as_word(row["partition"]), as_word(row["commit"]),
                              as_word(row["end"]), as_word(row["lag"]), as_word(row["owner"]),
                              (row["host"].is_null() ? "" : "/") + as_word(row["host"]), as_word(row["clientId"])}));
    std::set<std::string> theirs;
    for (const auto& row : run_group_tool({"--describe"}))
      theirs.insert(as_lines(row));
    BOOST_TEST(!theirs.empty());
    CHECK_SAME(ours, theirs);
  }

  [[nodiscard]] nlohmann::json listed() const {
    for (const auto& row : rows_of({"groups", "list"}))
      if (row["group"] == group)
        return row;
    return {};
  }

  /// Of its offsets 0 to 3, compaction has left 2 and 3.
  std::string compacted_topic(std::int64_t time) {
    const auto topic = kafka.create_topic(
        1, unique_name("z-compacted"), 1,
        {{"cleanup.policy", "compact"}, {"min.cleanable.dirty.ratio", "0"}, {"segment.ms", "1200000"}});
    kafka.produce(topic, {{"1", "ann", 0, time}, {"2", "ann", 0, time + 1}, {"3", "ann", 0, time + 2}});
    kafka.produce(topic, {{"4", "bo"}}); // It is late enough to begin a segment, so that the first can be compacted.
    AWAIT(values_of(topic) == words{"3", "4"});
    return topic;
  }

  [[nodiscard]] std::string shell_line(const std::string& arguments) const {
    return "weir " + arguments + " --broker-timeout 60s -b " + kafka.address();
  }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(command_groups, lag_fixture)

BOOST_AUTO_TEST_CASE(the_figures_equal_those_of_kafkas_tool_and_the_age_is_that_of_the_first_record_that_would_come) {
  const auto then = millis_ago(1h);
  const auto topic = kafka.create_topic(9);
  for (const auto partition : {2, 4, 6, 7})
    kafka.produce(topic,
                  {{"a", "k", partition, then}, {"b", "k", partition, then + 1}, {"c", "k", partition, then - 5}});
  kafka.begin_transaction(topic, {{"a", "k", 3}})();
  kafka.transact(topic, {{"aborted", "k", 0, then}}, false);
  kafka.transact(topic, {{"committed", "k", 0, then + 4}}, true);
  const auto end_transaction = kafka.begin_transaction(topic, {{"open", "k", 5}});
  kafka.delete_records({topic, 6}, 2);
  kafka.produce(topic, {{std::string(500'000, 'x'), "k", 8, then + 8}});
  for (const auto& [partition, commit] : {std::pair{0, 0}, {1, 0}, {3, 1}, {4, 1}, {5, 0}, {6, 1}, {7, 9}, {8, 0}})
    kafka.commit(group, {topic, partition}, commit);
  kafka.commit(group, {compacted_topic(then), 0}, 0);

  const words ends{"4", "0", "3", "2", "3", "1", "3", "3", "1", "4"};
  AWAIT(column_of(described({"--no-age"}), "end") == ends); // Markers are written after a transaction has returned.
  for (const std::string fetcher : {"direct", "librdkafka"}) {
    BOOST_TEST_INFO_SCOPE(fetcher);
    const auto rows = described(fetcher == "direct" ? words{} : words{"-X", "client.rack=makes-it-fall-back"});
    CHECK_SAME(column_of(rows, "lag"), (words{"4", "0", "-", "1", "2", "1", "2", "-6", "1", "4"}));
    CHECK_SAME(column_of(rows, "oldestOffset"), (words{"2", "-", "-", "-", "1", "-", "2", "-", "0", "2"}));
    for (const auto& [index, time] : {std::pair{0U, then + 4}, {4U, then + 1}, {6U, then - 5}, {9U, then + 2}}) {
      BOOST_TEST(rows.at(index)["oldestTimestamp"] == time);
      BOOST_TEST(rows.at(index)["ageMillis"] == rows.at(index)["time"].get<std::int64_t>() - time);
    }
    const words notes{"-",
                      "-",
                      "no commit",
                      "no record waits",
                      "-",
                      "a transaction is still open",
                      "the commit is before the first offset",
                      "the commit is past the end",
                      "-",
                      "-"};
    for (std::size_t index = 0; index < notes.size(); ++index)
      BOOST_TEST(as_word(rows.at(index)["note"]).substr(0, notes[index].size()) == notes[index]);
  }
  const auto rows = described({"--no-age"});
  CHECK_SAME(column_of(rows, "ageMillis"), words(10, "-"));
  check_against_kafkas_tool(rows);
  BOOST_TEST(listed()["lag"] == 15);
  CHECK_SAME(kafka.committed(group, topic, 9), (offsets{0, 0, -1, 1, 1, 0, 1, 9, 0}));
}

BOOST_AUTO_TEST_CASE(each_of_many_partitions_gets_its_age_although_the_batches_exceed_a_first_fetch) {
  const auto then = millis_ago(1h);
  const auto topic = kafka.create_topic(40);
  std::vector<input> records;
  words times;
  for (std::int32_t partition = 0; partition < 40; ++partition) {
    records.push_back({std::string(30'000, 'x'), "k", partition, then + partition});
    times.push_back(std::to_string(then + partition));
  }
  kafka.produce(topic, records);
  BOOST_TEST(ends_with(run_weir({"groups", "reset", group, "-t", topic, "--to-beginning", "--execute"}), 0));
  CHECK_SAME(column_of(described(), "oldestTimestamp"), times);
}

BOOST_AUTO_TEST_CASE(a_group_on_the_consumer_protocol_shows_its_owners_and_is_safe_from_changes_until_it_is_empty) {
  const auto topic = kafka.create_topic(2);
  kafka.fill(topic, 2, 3);
  kafka.commit(group, {topic, 0}, 1);
  const auto properties = files.write("java.properties", "group.protocol=consumer\nenable.auto.commit=false\n");
  process java{
      tool_line("consumer.ConsoleConsumer", {"--topic", topic, "--group", group, "--command-config", properties})};
  java.read_lines(2);
  AWAIT(is_assigned());
  const auto rows = described();
  CHECK_SAME(column_of(rows, "lag"), (words{"2", "-"}));
  CHECK_SAME(column_of(rows, "clientId"), words(2, "console-consumer"));
  check_against_kafkas_tool(rows);
  BOOST_TEST(listed()["members"] == 1);
  for (const auto& properties_flag : {words{}, {"-X", "client.rack=rules-out-weirs-own-request"}}) {
    BOOST_TEST(ends_with(run_weir(concat({"groups", "reset", group, "--to-end"}, properties_flag)), 1, {"it is live"}));
    BOOST_TEST(ends_with(run_weir(concat({"groups", "delete", group}, properties_flag)), 1, {"it is live"}));
  }
  java.signal(SIGTERM);
  java.finish();
  AWAIT(described().front()["state"] == "Empty");
  CHECK_SAME(column_of(rows_of({"groups", "reset", group, "--to-end", "--execute"}), "newCommit"), words{"3"});
  CHECK_SAME(kafka.committed(group, topic, 2), (offsets{3, -1}));
  BOOST_TEST(ends_with(run_weir({"groups", "delete", group}), 0));
}

BOOST_AUTO_TEST_CASE(a_classic_group_shows_its_owners_and_is_not_disturbed_and_names_stay_text) {
  group += " \x1b[2J\"\\ü";
  const auto topic = kafka.create_topic(2);
  const process member{
      command("consume", topic, {"-G", group, "--client-id", "a\x1b]0;b", "--static-member", "pod-0"})};
  AWAIT(is_assigned());
  const auto rows = described();
  CHECK_SAME(column_of(rows, "group"), words(2, group));
  CHECK_SAME(column_of(rows, "clientId"), words(2, "a\x1b]0;b"));
  CHECK_SAME(column_of(rows, "instanceId"), words(2, "pod-0"));
  for (const auto& line : {words{"groups", "describe", group}, {"groups", "list"}})
    for (const auto* format : {"table", "json"}) {
      const auto printed = run_weir(concat(line, {"--format", format})).output;
      BOOST_TEST(contains(printed, "\\u001b[2J"));
      BOOST_TEST(!contains(printed, "\x1b"));
    }
  const auto refusal = run_weir({"groups", "reset", group, "-t", topic, "--to-end", "--execute"});
  BOOST_TEST(ends_with(refusal, 1, {"it is live, with the member a\\u001b]0;b@127.0.0.1"}));
  CHECK_SAME(column_of(described(), "owner"), column_of(rows, "owner"));
}

BOOST_AUTO_TEST_CASE(the_plugins_of_a_services_properties_are_ignored) {
  const auto topic = kafka.create_topic(1);
  kafka.fill(topic, 1, 3);
  kafka.commit(group, {topic, 0}, 1);
  const auto file = files.write("service.properties",
                                as_lines({"group.id=" + group, "group.instance.id=one", "value.deserializer=my_codec",
                                          "interceptor.classes=com.example.TracingInterceptor"}));
  CHECK_SAME(column_of(described({"-F", file}), "oldestOffset"), words{"1"});
  CHECK_SAME(column_of(rows_of({"topics", "describe", topic, "-F", file}), "end"), words{"3"});
  BOOST_TEST(ends_with(run_weir({"brokers", "-F", file}), 0));
}

BOOST_AUTO_TEST_CASE(the_total_lag_is_only_a_bound_while_records_wait_without_a_commit) {
  const auto topic = kafka.create_topic(2);
  kafka.fill(topic, 1, 3);
  kafka.commit(group, {topic, 0}, 1);
  BOOST_TEST(contains(run_weir({"groups", "describe", group}).output, "lag 2 in"));
  kafka.fill(topic, 2, 1);
  BOOST_TEST(contains(run_weir({"groups", "describe", group}).output, "lag at least 3 in"));
}

BOOST_AUTO_TEST_CASE(a_watch_gives_the_rates_and_the_time_to_catch_up_and_ends_cleanly_on_a_signal) {
  const auto topic = kafka.create_topic(2);
  kafka.fill(topic, 2, 100);
  kafka.commit(group, {topic, 0}, 0);
  kafka.commit(group, {topic, 1}, 0);
  process watch{weir_line({"groups", "describe", group, "--watch", "--interval", "50ms", "--format", "json"})};
  json_rows view;
  auto advance = [&, count = std::size_t{0}]() mutable {
    watch.read_lines(count += 2);
    const auto lines = lines_of(watch.output());
    view = {nlohmann::json::parse(lines.at(count - 2)), nlohmann::json::parse(lines.at(count - 1))};
  };
  advance();
  CHECK_SAME(column_of(view, "outPerSecond"), words(2, "-"));
  kafka.commit(group, {topic, 0}, 25);
  while (view[0]["commit"] != 25)
    advance();
  const double rate = view[0]["outPerSecond"];
  BOOST_TEST((rate > 0 && view[0]["inPerSecond"] == 0 && view[0]["oldestOffset"] == 25));
  BOOST_TEST(view[0]["catchUpMillis"].get<double>() == 75'000 / rate, boost::test_tools::tolerance(0.05));
  BOOST_TEST((view[1]["outPerSecond"] == 0 && view[1]["catchUpMillis"].is_null() && view[1]["oldestOffset"] == 0));
  watch.signal(SIGINT);
  BOOST_TEST(ends_with(watch.finish(), 0));
  BOOST_TEST(described({"--watch", "--interval", "1ms", "-c", "3"}).size() == 6U);
}

BOOST_AUTO_TEST_CASE(a_terminal_of_80_columns_shows_every_figure_and_a_watch_puts_the_greatest_lag_first) {
  const auto topic = kafka.create_topic(30, unique_name("com.example.billing.orders.accepted.and.not.yet.invoiced"));
  kafka.produce(topic, {{"a", "k", 29, millis_ago(50h)}});
  BOOST_TEST(ends_with(run_weir({"groups", "reset", group, "-t", topic, "--to-beginning", "--execute"}), 0));
  {
    const terminal window{shell_line("groups describe " + group)};
    AWAIT(contains(window.screen(), "ended 0"));
    const auto lines = lines_of(window.tmux({"capture-pane", "-p", "-J", "-S", "-"}));
    BOOST_TEST(std::ranges::all_of(lines, [](const std::string& line) { return line.size() <= 80; }), as_lines(lines));
    BOOST_TEST(std::ranges::count(lines, words{topic}, words_of) == 1, as_lines(lines));
    BOOST_TEST(std::ranges::count(lines, words{"29", "0", "1", "1", "2d02h", "-"}, words_of) == 1, as_lines(lines));
  }
  const terminal window{shell_line("groups describe " + group + " --watch --interval 100ms")};
  words lines;
  AWAIT(contains(as_lines(lines = lines_of(window.screen())), "by hand.") && contains(as_lines(lines), "never"));
  const auto first = std::ranges::find(lines, words{topic}, words_of);
  BOOST_REQUIRE_MESSAGE(lines.end() - first > 1, as_lines(lines));
  CHECK_SAME(words_of(first[1]), (words{"29", "1", "2d02h", "0", "0", "never", "-"}));
  BOOST_TEST(contains(as_lines(lines), "more, with no greater lag"));
  window.tmux({"send-keys", "q"});
  AWAIT(window.screen().starts_with("ended 0"));
}

BOOST_AUTO_TEST_CASE(deleting_takes_each_group_that_it_can_and_names_the_others) {
  const auto topic = kafka.create_topic(1);
  kafka.commit(group, {topic, 0}, 0);
  BOOST_TEST(listed()["topics"] == nlohmann::json::array({topic}));
  const auto result = run_weir({"groups", "delete", "a-" + group, group, "--format", "json"});
  BOOST_TEST(ends_with(result, 1, {"the group 'a-" + group + "' does not exist"}));
  BOOST_TEST(result.output == R"({"group":")" + group + R"(","commits":1})" + '\n');
  BOOST_TEST(listed().is_null());
}

BOOST_AUTO_TEST_CASE(wrong_usage_exits_with_2_and_a_failure_with_1_and_neither_creates_anything) {
  const auto topic = kafka.create_topic(1);
  const auto typo = topic + "-typo";
  kafka.commit(group, {topic, 0}, 0);
  const std::vector<std::tuple<words, int, std::string>> cases{
      {{"groups"}, 2, "give a command: list, describe, reset or delete"},
      {{"groups", "describe"}, 2, "is required"},
      {{"groups", "describe", ""}, 2, "a name has 1 to"},
      {{"groups", "describe", "\xff"}, 2, "bytes of UTF-8"},
      {{"groups", "describe", group, "second"}, 2, "belongs to no option"},
      {{"groups", "describe", group, "--bogus"}, 2, "unknown option --bogus; see weir groups describe --help"},
      {{"groups", "describe", group, "--interval", "1s"}, 2, "requires --watch"},
      {{"groups", "list", "--format", "yaml"}, 2, "yaml"},
      {{"groups", "describe", "-X", "client.id=x", group + "-typo"},
       1,
       "the group '" + group + "-typo' does not exist"},
      {{"groups", "describe", group + "-typo", "--watch"}, 1, "does not exist"},
      {{"groups", "describe", group, "-t", typo, "-X", "allow.auto.create.topics=true"}, 1, typo + "' does not exist"},
  };
  for (const auto& [line, status, cause] : cases) {
    const auto result = run_weir(line);
    BOOST_TEST(ends_with(result, status, {cause}));
    BOOST_TEST(result.output.empty());
  }
  BOOST_TEST(!contains(run_weir({"groups", "list"}).output, group + "-typo"));
  BOOST_TEST(run_weir({"topics", "list"}).output.find(typo) == std::string::npos);
  const closed_port nobody;
  BOOST_TEST(ends_with(run({"weir", "groups", "list", "-b", nobody.address(), "--broker-timeout", "1s"}), 1,
                       {"cannot reach Kafka"}));
}

BOOST_AUTO_TEST_SUITE_END()
