// SPDX-License-Identifier: Apache-2.0
// Each command, with the least rights that docs/connecting.md names, and with each of them missing.
#include "support/command_fixture.hpp"
#include "support/restricted_user.hpp"

using namespace weir;
using namespace weir::test;

namespace {

struct least_rights_fixture : command_fixture {
  least_rights_fixture() : command_fixture{{{"bootstrap.servers", address_in("-secure")}}} {}

  [[nodiscard]] process_result run_as_user(const words& program) const {
    return run(with_input(files.write("input", "rope\n"), concat(concat({"weir"}, program), user.flags())));
  }

  void check_denied(const words& program, const right& missing) const {
    const auto wanted = to_string(missing);
    const auto result = run_as_user(program);
    BOOST_TEST_INFO_SCOPE("without " << wanted);
    BOOST_REQUIRE(ends_with(result, 1));
    const auto last_words = lines_of(result.errors).back();
    BOOST_TEST(contains(last_words, wanted.substr(0, wanted.find(' '))));
    BOOST_TEST(contains(last_words, missing.name));
  }

  /// Runs a command without each right in turn, also with Describe in its place, and then with all. Gives the last
  /// output.
  std::string run_with_least(const words& program, const std::vector<right>& rights) {
    user.grant(rights);
    for (const auto& missing : rights) {
      user.revoke({missing});
      check_denied(program, missing);
      if (const right weaker{right::operation_kind::describe, missing.resource, missing.name}; weaker != missing) {
        user.grant({weaker});
        check_denied(program, missing);
        user.revoke({weaker});
      }
      user.grant({missing});
    }
    const auto result = run_as_user(program);
    BOOST_TEST(ends_with(result, 0));
    return result.output;
  }

  [[nodiscard]] words consume(const words& more) const {
    return concat({"consume", "-t", topic, "--start-position", "beginning", "-e", "--format", "value"}, more);
  }

  restricted_user user{"dave"};
  std::string topic = kafka.create_topic(1);
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(command_rights, least_rights_fixture)

BOOST_AUTO_TEST_CASE(consume_without_a_group_needs_only_to_read_the_topic) {
  add_values(topic, {"tea"});
  BOOST_TEST(run_with_least(consume({}), {may::read_topic(topic)}) == "tea\n");
  const auto file = files.write("service.properties", "group.id=" + group);
  BOOST_TEST(run_as_user(consume({"-F", file, "--no-group"})).output == "tea\n");
}

BOOST_AUTO_TEST_CASE(consume_in_a_group_needs_to_read_the_group_too) {
  add_values(topic, {"tea"});
  BOOST_TEST(run_with_least(consume({"-G", group}), {may::read_topic(topic), may::read_group(group)}) == "tea\n");
  CHECK_SAME(kafka.committed(group, topic, 1), offsets{1});
}

// Joining and committing both need Read on the group, so this also shows that the command does neither.
BOOST_AUTO_TEST_CASE(looking_needs_only_to_describe_a_group) {
  kafka.produce(topic, {dead_letter(topic, "tea"), dead_letter(topic, "rope")});
  kafka.commit(group, {topic, 0}, 1);
  const words waiting{"consume", "-t", topic, "-G", group, "--no-commit", "-e", "-f", "value"};
  BOOST_TEST(run_with_least(waiting, {may::read_topic(topic), may::describe_group(group)}) == "rope\n");
  const words dry_run{"redrive", "-t", topic, "-G", group, "--dry-run"};
  BOOST_TEST(contains(run_as_user(dry_run).output, "1 record(s) would be sent back"));
  user.revoke({may::describe_group(group)});
  check_denied({"dead-letters", "-t", topic, "-G", group}, may::describe_group(group));
  BOOST_TEST(ends_with(run_as_user({"dead-letters", "-t", topic, "--no-group"}), 0));
  user.grant({may::describe_topic(topic)});
  user.revoke({may::read_topic(topic)});
  check_denied(consume({"--last", "1"}), may::read_topic(topic));
}

BOOST_AUTO_TEST_CASE(consume_needs_to_write_to_its_dead_letter_topic) {
  add_values(topic, {"no number"});
  const auto dead = kafka.create_topic(1);
  user.grant({may::read_topic(topic)});
  BOOST_TEST(run_with_least(consume({"--value-type", "int64", "--dead-letter-topic", dead}), {may::write_topic(dead)})
                 .empty());
  CHECK_SAME(values_of(dead), words{"no number"});
}

BOOST_AUTO_TEST_CASE(produce_needs_only_to_write_to_the_topic) {
  BOOST_TEST(run_with_least({"produce", "-t", topic}, {may::write_topic(topic)}).empty());
  CHECK_SAME(values_of(topic), words{"rope"});
}

BOOST_AUTO_TEST_CASE(redrive_needs_to_read_the_letters_and_its_group_and_to_write_to_their_topics) {
  const auto dead = kafka.create_topic(1);
  const auto other = kafka.create_topic(1);
  kafka.produce(dead, {dead_letter(topic, "tea"), dead_letter(other, "rope")});
  user.grant({may::write_topic(other)});
  BOOST_TEST(run_with_least({"redrive", "-t", dead, "-G", group, "--from-beginning"},
                            {may::read_topic(dead), may::read_group(group), may::write_topic(topic)}) ==
             "2 record(s) sent back\n");
  CHECK_SAME(concat(values_of(topic), values_of(other)), (words{"tea", "rope"}));
}

BOOST_AUTO_TEST_CASE(check_needs_the_rights_of_the_consumer_that_it_checks) {
  BOOST_TEST(
      contains(run_with_least({"check", "-t", topic, "-G", group}, {may::read_topic(topic), may::read_group(group)}),
               "connected to the cluster"));
  CHECK_SAME(kafka.committed(group, topic, 1), offsets{-1});
}

BOOST_AUTO_TEST_CASE(describing_a_group_needs_to_describe_it_and_its_topics_and_the_ages_need_to_read) {
  add_values(topic, {"tea", "rope"});
  kafka.commit(group, {topic, 0}, 1);
  const words describe{"groups", "describe", group, "-t", topic};
  const auto table = run_with_least(describe, {may::describe_group(group), may::describe_topic(topic)});
  BOOST_TEST(contains(table, "lag 1 in 1 partition"));
  BOOST_TEST(contains(table, "the age is not known: Kafka denies this user Read on the topic '" + topic + "'"));
  BOOST_TEST(ends_with(run_as_user(concat(describe, {"--format", "json"})), 0, {"Read on the topic '" + topic + "'"}));
  BOOST_TEST(contains(run_as_user({"groups", "list"}).output, group));
  user.grant({may::read_topic(topic)});
  BOOST_TEST(!contains(run_as_user(describe).output, "the age is not known"));
  user.revoke({may::read_topic(topic), may::describe_topic(topic), may::describe_group(group)});
  const auto listed = run_as_user({"groups", "list"});
  BOOST_TEST((listed.status == 0 && !contains(listed.output, group)));
}

BOOST_AUTO_TEST_CASE(a_reset_needs_to_read_the_group_and_its_topics_and_a_deletion_needs_to_delete_the_group) {
  add_values(topic, {"tea", "rope"});
  kafka.commit(group, {topic, 0}, 1);
  user.grant({may::describe_group(group), may::describe_topic(topic)});
  const words reset{"groups", "reset", group, "--to-end", "--execute"};
  check_denied(reset, may::read_group(group));
  user.grant({may::read_group(group)});
  check_denied(reset, may::read_topic(topic));
  CHECK_SAME(kafka.committed(group, topic, 1), offsets{1});
  user.grant({may::read_topic(topic)});
  BOOST_TEST(ends_with(run_as_user(reset), 0));
  CHECK_SAME(kafka.committed(group, topic, 1), offsets{2});
  check_denied({"groups", "delete", group}, may::delete_group(group));
  user.grant({may::delete_group(group)});
  BOOST_TEST(ends_with(run_as_user({"groups", "delete", group}), 0));
  CHECK_SAME(kafka.committed(group, topic, 1), offsets{-1});
}

BOOST_AUTO_TEST_CASE(describing_a_topic_needs_to_describe_it_and_its_settings_and_creating_one_needs_to_create_it) {
  BOOST_TEST(!contains(run_as_user({"topics", "list"}).output, topic));
  check_denied({"topics", "describe", topic}, may::describe_topic(topic));
  user.grant({may::describe_topic(topic)});
  check_denied({"topics", "describe", topic}, may::describe_topic_configs(topic));
  user.grant({may::describe_topic_configs(topic)});
  BOOST_TEST(ends_with(run_as_user({"topics", "describe", topic}), 0));
  BOOST_TEST(contains(run_as_user({"topics", "list"}).output, topic));
  const auto wanted = unique_name("topic");
  check_denied({"topics", "create", wanted}, may::create_topic(wanted));
  user.grant({may::create_topic(wanted)});
  BOOST_TEST(ends_with(run_as_user({"topics", "create", wanted}), 0));
  AWAIT(kafka.replicas_of({wanted, 0}).in_sync == 1);
}

BOOST_AUTO_TEST_CASE(brokers_needs_no_right) {
  BOOST_TEST(run_with_least({"brokers"}, {}) == user.properties().at("bootstrap.servers") + '\n');
}

BOOST_AUTO_TEST_SUITE_END()
