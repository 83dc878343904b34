// SPDX-License-Identifier: Apache-2.0
#include "support/command_fixture.hpp"

using namespace weir;
using namespace weir::test;

namespace {

struct redrive_fixture : command_fixture {
  [[nodiscard]] process_result redrive(const words& more = {}) const {
    return run(command("redrive", dead, concat({"-G", group}, more)));
  }

  [[nodiscard]] input letter(const std::string& value, std::int32_t partition = 0) const {
    return dead_letter(topic, value, partition);
  }

  [[nodiscard]] std::string address(int at) const { return dead + "[0]@" + std::to_string(at); }

  std::string topic = kafka.create_topic(1);
  std::string dead = kafka.create_topic(2);
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(command_redrive, redrive_fixture)

// Kafka keeps nothing of a group whose offsets have expired, so a new group stands for one.
BOOST_AUTO_TEST_CASE(a_group_without_commits_sends_nothing_until_a_flag_says_where_to_start) {
  auto old = letter("old");
  old.timestamp = 1'700'000'000'000;
  kafka.produce(dead, {old, letter("new")});
  BOOST_TEST(ends_with(redrive(), 2, {dead + "[0]", "--from-beginning", "--since"}));
  BOOST_TEST(values_of(topic).empty());
  BOOST_TEST(redrive({"--from-beginning"}).output == "2 record(s) sent back\n");
  BOOST_TEST(redrive({"--from-beginning"}).output == "0 record(s) sent back\n");
  group = unique_name("group");
  BOOST_TEST(ends_with(redrive({"--since", "2200-01-01T00:00:00Z"}), 2, {"future"}));
  BOOST_TEST(redrive({"--since", "2024-01-01T00:00:00Z"}).output == "1 record(s) sent back, 1 passed over\n");
  kafka.produce(dead, {letter("later", 1)}); // The group has seen this partition only empty.
  const auto later = redrive();
  BOOST_TEST(later.output == "1 record(s) sent back\n", later.errors);
  kafka.produce(dead, {old, letter("last")}); // Where the group has a commit, an older letter waits.
  BOOST_TEST(redrive({"--since", "2024-01-01T00:00:00Z"}).output == "1 record(s) sent back, 1 left for a later run\n");
  BOOST_TEST(redrive().output == "1 record(s) sent back\n");
  const auto sent = values_of(topic);
  BOOST_CHECK(std::ranges::is_permutation(sent, words{"old", "new", "new", "later", "last", "old"}));
}

BOOST_AUTO_TEST_CASE(a_record_that_is_no_letter_is_named_with_ways_past_it_that_send_each_letter_once) {
  kafka.produce(dead, {{"stray"}, letter("a"), {"stray"}, letter("b"), {"stray"}, {"stray"}, letter("c")});
  BOOST_TEST(
      ends_with(redrive({"--from-beginning"}), 1, {"no dead letter", "--skip '" + address(0) + "'", "--skip-foreign"}));
  BOOST_TEST(ends_with(redrive({"--skip", address(0)}), 1, {"--skip '" + address(2) + "'"}));
  BOOST_TEST(ends_with(redrive({"--skip", address(2)}), 1, {"--skip '" + address(4) + "'"}));
  BOOST_TEST(redrive({"--skip-foreign"}).output == "1 record(s) sent back, 2 passed over\n");
  CHECK_SAME(values_of(topic), (words{"a", "b", "c"}));
  BOOST_TEST(ends_with(redrive({"--skip", dead}), 2, {"TOPIC[NUMBER]@OFFSET"}));
}

BOOST_AUTO_TEST_CASE(no_letter_overtakes_one_that_cannot_be_sent_back) {
  const auto gone = unique_name("gone");
  kafka.produce(dead, {letter("a"), dead_letter(gone, "b"), letter("c")});
  BOOST_TEST(ends_with(redrive({"--from-beginning"}), 1, {gone + "' does not exist", "--skip '" + address(1) + "'"}));
  CHECK_SAME(values_of(topic), words{"a"});
  kafka.create_topic(1, gone);
  BOOST_TEST(redrive().output == "2 record(s) sent back\n");
  CHECK_SAME(concat(values_of(topic), values_of(gone)), (words{"a", "c", "b"}));
}

BOOST_AUTO_TEST_CASE(a_services_properties_change_neither_its_group_nor_the_bytes_nor_which_letters_count) {
  kafka.transact(dead, {letter("aborted")}, false);
  kafka.produce(dead, {letter("tea")});
  const auto service = unique_name("service");
  const auto file = files.write("service.properties",
                                as_lines({"group.id=" + service, "isolation.level=read_uncommitted",
                                          "value.deserializer=org.apache.kafka.common.serialization.LongDeserializer",
                                          "value.serializer=com.example.OrderSerializer"}));
  const auto result = run(command("redrive", dead, {"-F", file, "-X", "group.id=" + group, "--from-beginning"}));
  BOOST_TEST(ends_with(result, 0));
  CHECK_SAME(values_of(topic), words{"tea"});
  BOOST_TEST(kafka.committed(group, dead, 1).at(0) == 3);
  BOOST_TEST(kafka.committed(service, dead, 1).at(0) == -1);
}

BOOST_AUTO_TEST_CASE(a_record_keeps_its_timestamp_unless_new_ones_are_asked_for) {
  kafka.produce(dead, {letter("kept")});
  BOOST_TEST(ends_with(redrive({"--from-beginning"}), 0));
  kafka.produce(dead, {letter("renewed")});
  BOOST_TEST(ends_with(redrive({"--new-timestamps"}), 0));
  const auto found = records_of(topic);
  BOOST_TEST(found.at(0)["messageTimestamp"].get<std::int64_t>() == 1'700'000'000'000);
  BOOST_TEST(found.at(1)["messageTimestamp"].get<std::int64_t>() > 1'700'000'000'000);
  BOOST_TEST(found.at(1)["headers"].dump() == R"([["weir.original.timestamp","1700000000000"]])");
}

BOOST_AUTO_TEST_SUITE_END()
