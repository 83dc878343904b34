// SPDX-License-Identifier: Apache-2.0
// `weir groups reset`, and what consumers, pools and regions make of it.
#include "support/admin_fixture.hpp"

#include <weir/runtime/offsets/done_metadata.hpp>

using namespace weir;
using namespace weir::test;

namespace {

/// Partitions 0 and 1 have the values 0 to 9, a second apart, and partition 2 is empty.
struct reset_fixture : admin_fixture {
  reset_fixture() {
    std::vector<input> records;
    for (const auto partition : {0, 1})
      for (std::int64_t number = 0; number < 10; ++number)
        records.push_back({std::to_string(number), "k", partition, then + number * 1000});
    kafka.produce(topic, records);
  }

  [[nodiscard]] words reset_line(const words& more) const { return concat({"groups", "reset", group}, more); }
  [[nodiscard]] offsets commits() const { return kafka.committed(group, topic, 3); }

  /// Gives the commits after a reset.
  [[nodiscard]] offsets reset(const words& more) const {
    BOOST_REQUIRE(ends_with(run_weir(concat(reset_line(more), {"--execute"})), 0));
    return commits();
  }

  /// What the group reads of partition 0.
  [[nodiscard]] words read_on(const words& more = {}) const {
    const auto result =
        run(command("consume", topic, concat({"-G", group, "-p", "0", "-e", "--format", "value"}, more)));
    BOOST_REQUIRE(ends_with(result, 0));
    return lines_of(result.output);
  }

  /// Commits 2 in partition 0 as a pool does that has finished 3, 4 and 7.
  void commit_as_pool() const {
    detail::done_set done{.first_record = 1, .newest = then + 9000};
    done.ranges.add({3}, {5});
    done.ranges.add({7}, {8});
    const auto commit =
        detail::with_done_set({{2}, "weir1;start=default;partitions=3"}, {group, {topic, 0}}, done, 4096);
    kafka.commit(group, {topic, 0}, 2, commit.metadata);
  }

  std::int64_t then = millis_ago(1h) / 1000 * 1000;
  std::string topic = kafka.create_topic(3);
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(command_resets, reset_fixture)

BOOST_AUTO_TEST_CASE(a_plan_changes_nothing_and_equals_that_of_kafkas_tool) {
  kafka.commit(group, {topic, 0}, 8, "kept");
  const auto time = std::to_string(then + 3500);
  const auto plan = rows_of(reset_line({"-t", topic, "--to-time", time}));
  CHECK_SAME(column_of(plan, "newCommit"), (words{"4", "4", "0"}));
  CHECK_SAME(column_of(plan, "shift"), (words{"-4", "-", "-"}));
  CHECK_SAME(column_of(plan, "executed"), words(3, "false"));
  BOOST_TEST(contains(run_weir(reset_line({"--to-end"})).output, "Nothing has changed"));
  CHECK_SAME(commits(), (offsets{8, -1, -1}));
  BOOST_TEST(kafka.commit_metadata(group, {topic, 0}) == "kept");

  auto date = run({"/usr/bin/date", "-u", "-d", '@' + std::to_string(then / 1000 + 3), "+%FT%T.500Z"}).output;
  date.pop_back();
  words theirs(3);
  for (const auto& row : run_group_tool({"--reset-offsets", "--topic", topic, "--to-datetime", date, "--dry-run"}))
    theirs.at(std::stoul(row.at(2))) = row.at(3);
  CHECK_SAME(column_of(rows_of(reset_line({"-t", topic, "--to-time", date})), "newCommit"), theirs);
}

BOOST_AUTO_TEST_CASE(each_target_moves_only_the_chosen_partitions_and_stays_inside_the_log) {
  kafka.delete_records({topic, 1}, 3);
  CHECK_SAME(reset({"-t", topic, "-p", "0", "-p", "1", "--to-beginning"}), (offsets{0, 3, -1}));
  CHECK_SAME(reset({"--shift-by", "5"}), (offsets{5, 8, -1}));
  CHECK_SAME(reset({"-t", topic, "-p", "0", "--shift-by", "-4"}), (offsets{1, 8, -1}));
  CHECK_SAME(reset({"--shift-by", "9223372036854775807"}), (offsets{10, 10, -1}));
  CHECK_SAME(reset({"--to-time", "2h"}), (offsets{0, 3, -1}));
  CHECK_SAME(reset({"--to-time", "1m"}), (offsets{10, 10, -1}));
  CHECK_SAME(column_of(rows_of(reset_line({"-t", topic, "--to-offset", "2"})), "clamped"),
             (words{"false", "true", "true"}));
  CHECK_SAME(reset({"-t", topic, "--to-offset", "2"}), (offsets{2, 3, 0}));
  CHECK_SAME(reset({"--to-end"}), (offsets{10, 10, 0}));
}

BOOST_AUTO_TEST_CASE(a_reset_that_cannot_be_done_whole_names_the_cause_and_changes_nothing) {
  BOOST_TEST(ends_with(run_weir(reset_line({"--to-end", "--execute"})), 1, {"does not exist; name a topic with -t"}));
  kafka.commit(group, {topic, 0}, 5);
  const std::vector<std::tuple<words, int, std::string>> cases{
      {{}, 2, "give one of --to-beginning"},
      {{"--to-end", "--shift-by", "1"}, 2, "give one of --to-beginning"},
      {{"--to-offset", "-1"}, 2, "out of range"},
      {{"--to-time", "2026-01-31T09:00:00"}, 2, "zone"},
      {{"--to-end", "-p", "0"}, 2, "requires --topic"},
      {{"--to-end", "-t", topic, "-p", "0", "-p", "3"}, 1, "has no partition 3"},
      {{"--to-end", "-t", topic, "-t", topic + "-typo"}, 1, "-typo' does not exist"},
      {{"--shift-by", "1", "-t", topic}, 1, "has no commit in " + topic + "[1]"},
  };
  for (const auto& [more, status, cause] : cases)
    BOOST_TEST(ends_with(run_weir(reset_line(concat(more, {"--execute"}))), status, {cause}));
  CHECK_SAME(commits(), (offsets{5, -1, -1}));
}

BOOST_AUTO_TEST_CASE(a_consumer_goes_on_at_the_reset_whatever_its_start_position_and_its_replay_are) {
  for (const auto& start :
       {words{"--start-position", "beginning"}, {"--start-position", "beginning", "--replay", "r"}}) {
    CHECK_SAME(read_on(start), numbered(0, 10));
    CHECK_SAME(reset({"--to-offset", "7"}), (offsets{7, -1, -1}));
    CHECK_SAME(read_on(start), numbered(7, 10));
  }
}

BOOST_AUTO_TEST_CASE(partitions_that_were_added_before_a_reset_are_still_read_from_their_beginning) {
  const auto read_all = command("consume", topic, {"-G", group, "-e", "--format", "value"});
  BOOST_TEST(ends_with(run(read_all), 0));
  kafka.grow_topic(topic, 4);
  kafka.produce(topic, {{"added", "k", 3}});
  CHECK_SAME(reset({"--to-end"}), (offsets{10, 10, 0}));
  BOOST_TEST(run(read_all).output == "added\n");
}

BOOST_AUTO_TEST_CASE(a_shift_forwards_keeps_what_a_pool_has_done_and_any_other_reset_says_that_it_comes_again) {
  commit_as_pool();
  BOOST_TEST(described().front()["doneAhead"] == 3);
  BOOST_TEST(contains(run_weir(reset_line({"--shift-by", "1", "--execute"})).output, "does not repeat"));
  CHECK_SAME(read_on(), (words{"5", "6", "8", "9"}));
  commit_as_pool();
  BOOST_TEST(rows_of(reset_line({"--to-offset", "4", "--execute"})).front()["doneForgotten"] == 2);
  CHECK_SAME(read_on(), numbered(4, 10));
  commit_as_pool();
  BOOST_TEST(contains(run_weir(reset_line({"--shift-by", "0", "--execute"})).output, "got past 3 offsets"));
  CHECK_SAME(read_on(), numbered(2, 10));
}

BOOST_AUTO_TEST_CASE(the_group_that_keeps_the_offsets_of_a_running_bucket_counts_as_live) {
  const process member{command("consume", topic, {"-G", group, "--buckets", "high=50,low=50", "--bucket", "high"})};
  AWAIT(commits().front() == 10);
  BOOST_TEST(ends_with(run_weir(reset_line({"--to-beginning", "--execute"})), 1, {group + "-high', is live"}));
  BOOST_TEST(commits().front() == 10);
}

BOOST_AUTO_TEST_CASE(a_regions_group_is_refused_with_commands_that_rewind_the_region) {
  const auto orders = kafka.create_topic(2);
  BOOST_REQUIRE(ends_with(produce(orders, "ann:1\nann:2\n", {"-K", ":", "--value-type", "int64", "-p", "0"}), 0));
  BOOST_REQUIRE(ends_with(produce(orders, "bo:10\n", {"-K", ":", "--value-type", "int64", "-p", "1"}), 0));
  const auto store = files.path() + "/totals.db";
  const auto totals = [&] {
    const auto result = run({"totals", "-b", kafka.address(), "-t", orders, "-G", group, "--store", store, "-e"});
    BOOST_REQUIRE(ends_with(result, 0));
    return result.output;
  };
  const auto follow_advice = [&](const words& target) {
    const auto refusal = run_weir(reset_line(concat(target, {"--execute"})));
    BOOST_REQUIRE(ends_with(refusal, 1, {"belongs to a region"}));
    const std::string start = "weir checkpoints rewind --store STORE";
    for (const auto& line : lines_of(refusal.errors))
      if (const auto at = line.find(start); at != std::string::npos)
        BOOST_TEST(
            ends_with(run({"/bin/sh", "-c", R"("$0" checkpoints rewind --store "$1")" + line.substr(at + start.size()),
                           beside_tests("weir"), store}),
                      0));
  };
  BOOST_TEST(totals() == "ann 3\nbo 10\n");
  follow_advice({"--to-beginning"});
  CHECK_SAME(kafka.committed(group, orders, 2), (offsets{2, 1}));
  BOOST_TEST(totals() == "ann 6\nbo 20\n");
  follow_advice({"--shift-by", "-1"});
  BOOST_TEST(totals() == "ann 8\nbo 30\n");
  follow_advice({"--to-offset", "1"});
  BOOST_TEST(totals() == "ann 10\nbo 30\n");
  BOOST_TEST(ends_with(run_weir({"groups", "delete", group}), 1, {"belongs to a region", "--force"}));
  BOOST_TEST(ends_with(run_weir({"groups", "delete", group, "--force"}), 0));
}

BOOST_AUTO_TEST_SUITE_END()
