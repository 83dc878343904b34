// SPDX-License-Identifier: Apache-2.0
// `weir topics`, beside Kafka's own TopicCommand and GetOffsetShell.
#include "support/admin_fixture.hpp"

#include <weir/config/values.hpp>

#include <set>

using namespace weir;
using namespace weir::test;

namespace {

/// The word that follows a label such as `Leader:` in a line of TopicCommand.
std::string after_label(const words& line, const std::string& label) {
  const auto found = std::ranges::find(line, label);
  return line.end() - found > 1 ? found[1] : "";
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(command_topics, admin_fixture)

BOOST_AUTO_TEST_CASE(a_created_topic_takes_records_at_once_and_its_figures_equal_those_of_kafkas_tools) {
  const auto topic = unique_name("topic");
  const auto created = rows_of({"topics", "create", topic, "-p", "3", "-r", "1", "-c", "cleanup.policy=compact,delete",
                                "--config", "retention.ms=86400000"});
  BOOST_TEST(created.at(0) ==
             (nlohmann::json{{"topic", topic}, {"partitions", 3}, {"replicationFactor", 1}, {"created", true}}));
  BOOST_TEST(ends_with(produce(topic, "a:1\nb:2\nc:3\n", {"-K", ":", "-p", "1"}), 0));
  kafka.delete_records({topic, 1}, 2);
  kafka.transact(topic, {{"aborted", "k"}}, false);
  const auto end_transaction = kafka.begin_transaction(topic, {{"open", "k"}});
  json_rows rows;
  AWAIT(column_of(rows = rows_of({"topics", "describe", topic}), "end") == words{"3", "3", "0"});
  CHECK_SAME(column_of(rows, "beginning"), (words{"0", "2", "0"}));
  for (const auto& line : run_tool("GetOffsetShell", {"--topic", topic}))
    BOOST_TEST(line.at(0).ends_with(':' + as_word(rows.at(std::stoul(line.at(0).substr(topic.size() + 1)))["end"])));

  const auto theirs = run_tool("TopicCommand", {"--describe", "--topic", topic});
  BOOST_REQUIRE(theirs.size() == 4U);
  BOOST_TEST(after_label(theirs[0], "PartitionCount:") == "3");
  for (std::size_t index = 0; index < 3; ++index) {
    const auto& line = theirs[index + 1];
    BOOST_TEST(after_label(line, "Partition:") == as_word(rows[index]["partition"]));
    BOOST_TEST(after_label(line, "Leader:") == as_word(rows[index]["leader"]));
    BOOST_TEST('[' + after_label(line, "Replicas:") + ']' == as_word(rows[index]["replicas"]));
    BOOST_TEST('[' + after_label(line, "Isr:") + ']' == as_word(rows[index]["inSync"]));
  }
  std::string settings;
  for (const auto& setting : rows[0]["config"].items())
    settings += setting.key() + '=' + as_word(setting.value()) + ',';
  const auto as_set = [](const std::string& text) {
    const auto items = split_list(text);
    return std::set<std::string>{items.begin(), items.end()};
  };
  CHECK_SAME(as_set(settings), as_set(after_label(theirs[0], "Configs:")));
  BOOST_TEST(rows[0]["config"]["cleanup.policy"] == "compact,delete");
  BOOST_TEST(contains(run_weir({"topics", "list", "--format", "json"}).output,
                      topic + R"(","partitions":3,"replicationFactor":1,"outOfSync":0,"leaderless":0})"));
}

BOOST_AUTO_TEST_CASE(an_existing_topic_is_an_error_unless_that_is_allowed_and_stays_as_it_is) {
  const auto topic = kafka.create_topic(2, unique_name("a"));
  BOOST_TEST(ends_with(run_weir({"topics", "create", topic}), 1, {"exists already"}));
  const auto rows = rows_of({"topics", "create", topic, unique_name("b"), "-p", "4", "--if-not-exists"});
  CHECK_SAME(column_of(rows, "partitions"), (words{"2", "4"}));
  CHECK_SAME(column_of(rows, "created"), (words{"false", "true"}));
}

BOOST_AUTO_TEST_CASE(wrong_usage_exits_with_2_and_a_missing_topic_with_1_and_neither_creates_it) {
  const auto topic = unique_name("topic");
  const std::vector<std::tuple<words, int, std::string>> cases{
      {{}, 2, "give a command: list, describe or create"},
      {{"describe"}, 2, "is required"},
      {{"describe", std::string(600, 'x')}, 2, "a name has 1 to 249 bytes"},
      {{"describe", topic, "-X", "allow.auto.create.topics=true"}, 1, "the topic '" + topic + "' does not exist"},
      {{"create", topic + "/\x1b"}, 2, topic + "/\\u001b"},
      {{"create", topic, "-p", "0"}, 2, "out of range"},
      {{"create", topic, "-r", "2"}, 2, "only 1 broker"},
      {{"create", topic, "-c", "retention.ms"}, 2, "is not NAME=VALUE"},
      {{"create", topic, "-c", "retention.mss=1"}, 2, "retention.mss"},
      {{"create", topic, "-c", "retention.ms=long"}, 2, "retention.ms"},
  };
  for (const auto& [line, status, cause] : cases) {
    const auto result = run_weir(concat({"topics"}, line));
    BOOST_TEST(ends_with(result, status, {cause}));
    BOOST_TEST(result.output.empty());
  }
  BOOST_TEST(!contains(run_weir({"topics", "list"}).output, topic));
}

BOOST_AUTO_TEST_SUITE_END()
