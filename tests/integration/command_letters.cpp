// SPDX-License-Identifier: Apache-2.0
#include "support/command_fixture.hpp"

#include <csignal>

using namespace weir;
using namespace weir::test;

namespace {

struct letters_fixture : command_fixture {
  explicit letters_fixture(property_map client = {}) : command_fixture{std::move(client)} {}

  [[nodiscard]] words redrive_words(const words& more) const {
    return command("redrive", dead, concat({"-G", group}, more));
  }

  [[nodiscard]] process_result redrive(const words& more = {}) const { return run(redrive_words(more)); }

  /// Each row of the summary as `reason letters waiting`.
  [[nodiscard]] words summary(const words& more = {}) const {
    const auto result = run(command("dead-letters", dead, concat({"-G", group, "--format", "json"}, more)));
    BOOST_REQUIRE_MESSAGE(result.status == 0, result.errors);
    words rows;
    for (const auto& line : lines_of(result.output)) {
      const auto row = nlohmann::json::parse(line);
      rows.push_back(row.at("reason").dump() + ' ' + row.at("letters").dump() + ' ' + row.at("waiting").dump());
    }
    return rows;
  }

  [[nodiscard]] static input letter(const std::string& from, const std::string& value, const std::string& reason,
                                    std::int64_t time = 0) {
    auto made = dead_letter(from, value);
    made.headers.at(4).value = reason;
    made.timestamp = time;
    return made;
  }

  std::string orders = kafka.create_topic(1, unique_name("orders"), 1, {{"retention.ms", "-1"}});
  std::string dead = kafka.create_topic(2, unique_name("dead"), 1, {{"retention.ms", "-1"}});
};

/// The secure broker takes only 400 bytes of commit metadata.
struct small_metadata_fixture : letters_fixture {
  small_metadata_fixture() : letters_fixture{{{"bootstrap.servers", address_in("-secure")}}} {}
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(command_letters, letters_fixture)

BOOST_AUTO_TEST_CASE(the_summary_counts_by_source_and_reason_and_joins_reasons_that_differ_in_many_numbers) {
  std::vector<input> letters{letter(orders, "", "HTTP 500"),
                             letter(orders, "", "HTTP 500"),
                             letter("other", "", "HTTP 500"),
                             letter(orders, "", "HTTP 404\x1b"),
                             {"stray"}};
  for (const auto& reason : numbered(95, 102, "order ", " is unknown"))
    letters.push_back(letter(orders, "", reason));
  kafka.produce(dead, letters);
  CHECK_SAME(summary(), (words{R"("order # is unknown" 7 7)", R"("HTTP 500" 2 2)", R"("HTTP 404\u001b" 1 1)",
                               R"("HTTP 500" 1 1)", "null 1 1"}));
  CHECK_SAME(summary({"--source", "other[0]"}), words{R"("HTTP 500" 1 1)"});
  const auto table = run(command("dead-letters", dead, {"--no-group", "--reason", "order # is"})).output;
  BOOST_TEST(contains(table, "order # is unknown"));
  BOOST_TEST(lines_of(table).size() == 2U);
  BOOST_TEST(!contains(table, "WAITING"));
  CHECK_SAME(kafka.committed(group, dead, 2), (offsets{-1, -1}));
}

BOOST_AUTO_TEST_CASE(chosen_parts_and_then_the_rest_send_each_letter_once) {
  const auto other = kafka.create_topic(1, unique_name("other"), 1, {{"retention.ms", "-1"}});
  kafka.produce(dead, {letter(orders, "a", "bad amount"), letter(orders, "b", "timeout"), letter(other, "c", "timeout"),
                       letter(orders, "d", "bad amount"), letter(other, "e", "bad amount")});
  BOOST_TEST(ends_with(redrive({"--reason", "timeout"}), 2, {"--from-beginning"}));
  BOOST_TEST(redrive({"--from-beginning", "--reason", "timeout", "--source", orders}).output ==
             "1 record(s) sent back, 4 left for a later run\n");
  kafka.transact(dead, {letter(orders, "f", "timeout")}, true);
  BOOST_TEST(redrive({"--reason", "timeout"}).output == "2 record(s) sent back, 3 left for a later run\n");
  BOOST_TEST(redrive({"--letter", dead + "[0]@3", "--letter", dead + "[0]@1"}).output ==
             "1 record(s) sent back, 2 left for a later run\n");
  CHECK_SAME(summary({"--source", orders}), (words{R"("bad amount" 2 1)", R"("timeout" 2 0)"}));
  BOOST_TEST(redrive().output == "2 record(s) sent back\n");
  CHECK_SAME(concat(values_of(orders), values_of(other)), (words{"b", "f", "d", "a", "c", "e"}));
  CHECK_SAME(kafka.committed(group, dead, 2), (offsets{7, 0}));
}

BOOST_AUTO_TEST_CASE(a_dry_run_shows_what_the_run_then_sends_and_changes_nothing) {
  const auto gone = unique_name("gone");
  kafka.produce(dead,
                {letter(orders, "a", "bad"), letter(orders, "b", "timeout"), letter(gone, "c", "bad"), {"stray"}});
  const auto whole = redrive({"--dry-run"});
  BOOST_TEST(ends_with(whole, 0, {"--from-beginning", gone + "' does not exist", "stop at " + dead + "[0]@3"}));
  const words choice{"--from-beginning", "--reason", "timeout"};
  BOOST_TEST(contains(redrive(concat(choice, {"--dry-run"})).output,
                      "timeout\n1 record(s) would be sent back, 3 left for a later run\n"));
  const auto row = nlohmann::json::parse(redrive(concat(choice, {"--dry-run", "--format", "json"})).output);
  BOOST_TEST(row.at("example").get<std::string>() == dead + "[0]@1");
  BOOST_TEST(values_of(orders).empty());
  CHECK_SAME(kafka.committed(group, dead, 2), (offsets{-1, -1}));
  BOOST_TEST(redrive(choice).output == "1 record(s) sent back, 3 left for a later run\n");
  BOOST_TEST(contains(redrive(concat(choice, {"--dry-run"})).output, "0 record(s) would"));
}

BOOST_AUTO_TEST_CASE(since_beside_a_choice_passes_over_nothing_and_leaves_the_start_to_a_later_run) {
  kafka.produce(dead, {letter(orders, "old", "timeout", 1'700'000'000'000), letter(orders, "new", "timeout")});
  BOOST_TEST(redrive({"--since", "1h", "--reason", "timeout"}).output ==
             "1 record(s) sent back, 1 left for a later run\n");
  BOOST_TEST(ends_with(redrive(), 2, {"--from-beginning"}));
  BOOST_TEST(redrive({"--from-beginning"}).output == "1 record(s) sent back\n");
  CHECK_SAME(values_of(orders), (words{"new", "old"}));
}

BOOST_AUTO_TEST_CASE(a_chosen_part_that_fails_goes_on_at_its_failure) {
  const auto gone = unique_name("gone");
  kafka.produce(dead, {letter(orders, "a", "bad"), letter(orders, "b", "timeout"), letter(gone, "c", "timeout"),
                       letter(orders, "d", "timeout")});
  BOOST_TEST(ends_with(redrive({"--from-beginning", "--reason", "timeout"}), 1, {"--skip '" + dead + "[0]@2'"}));
  BOOST_TEST(ends_with(redrive({"--reason", "timeout", "--skip", dead + "[0]@2"}), 0));
  BOOST_TEST(ends_with(redrive(), 0));
  CHECK_SAME(values_of(orders), (words{"b", "d", "a"}));
}

BOOST_AUTO_TEST_CASE(a_skip_outside_the_choice_is_for_good_and_a_mistyped_place_sends_nothing) {
  kafka.produce(dead, {letter(orders, "a", "bad"), letter(orders, "b", "bad"), letter(orders, "c", "timeout")});
  for (const auto& place : {dead + "x[0]@1", dead + "[2]@1", dead + "[0]@3"})
    for (const auto* flag : {"--skip", "--letter"})
      BOOST_TEST(ends_with(redrive({"--from-beginning", flag, place}), 2, {"no record " + place}));
  BOOST_TEST(redrive({"--from-beginning", "--reason", "timeout", "--skip", dead + "[0]@1"}).output ==
             "1 record(s) sent back, 1 passed over, 1 left for a later run\n");
  BOOST_TEST(ends_with(redrive(), 0));
  CHECK_SAME(values_of(orders), (words{"c", "a"}));
}

BOOST_AUTO_TEST_CASE(a_shift_forwards_keeps_what_was_sent_and_any_other_reset_says_that_it_is_sent_again) {
  kafka.produce(dead, {letter(orders, "a", "bad"), letter(orders, "b", "bad"), letter(orders, "c", "timeout")});
  BOOST_TEST(ends_with(redrive({"--from-beginning", "--reason", "timeout"}), 0));
  const words reset{"weir", "groups", "reset", group, "-b", kafka.address()};
  BOOST_TEST(contains(run(concat(reset, {"--to-offset", "1"})).output, "has sent from 2 offsets"));
  const auto shifted = run(concat(reset, {"--shift-by", "1", "--execute"}));
  BOOST_TEST((shifted.status == 0 && !contains(shifted.output, "forgets")), shifted.output << shifted.errors);
  BOOST_TEST(ends_with(redrive(), 0));
  CHECK_SAME(values_of(orders), (words{"c", "b"}));
}

BOOST_AUTO_TEST_CASE(the_group_of_a_running_service_is_not_joined) {
  kafka.produce(dead, {letter(orders, "a", "bad")});
  add_values(orders, {"tea"});
  process service{command("consume", orders, {"-G", group, "--start-position", "beginning"})};
  service.read_lines(1);
  BOOST_TEST(ends_with(redrive({"--from-beginning"}), 1, {"in use by another program"}));
  BOOST_TEST(ends_with(redrive({"--from-beginning", "--dry-run"}), 0, {"in use by another program"}));
  CHECK_SAME(kafka.committed(group, dead, 2), (offsets{-1, -1}));
  CHECK_SAME(values_of(orders), words{"tea"});
  BOOST_TEST(contains(run({"weir", "redrive", "--help"}).output, "weir-redrive"));
}

BOOST_AUTO_TEST_CASE(two_runs_at_once_and_a_signal_send_no_letter_twice) {
  const auto values = numbered(0, 3000);
  std::vector<input> letters;
  for (const auto& value : values)
    letters.push_back(letter(orders, value, letters.size() % 2 == 0 ? "bad" : "timeout"));
  kafka.produce(dead, letters);
  const words flags{"--from-beginning", "-X", "heartbeat.interval.ms=100"};
  process watcher{command("consume", orders, {"--start-position", "beginning", "-c", "1"})};
  process stopped{redrive_words(concat(flags, {"--reason", "timeout"}))};
  watcher.finish();
  stopped.signal(SIGTERM);
  BOOST_TEST(stopped.finish().status <= 1);
  process first{redrive_words(flags)};
  process second{redrive_words(flags)};
  for (const auto& result : {first.finish(), second.finish()})
    BOOST_TEST((result.status == 0 || ends_with(result, 1, {"another"})), result.errors);
  BOOST_TEST(ends_with(redrive(), 0));
  BOOST_CHECK(std::ranges::is_permutation(values_of(orders), values));
}

BOOST_FIXTURE_TEST_CASE(a_choice_that_the_commit_has_no_room_for_sends_nothing, small_metadata_fixture) {
  const std::string reason(400, 'x');
  kafka.produce(dead, {letter(orders, "a", "bad"), letter(orders, "b", reason)});
  BOOST_TEST(ends_with(redrive({"--from-beginning", "--reason", reason}), 1, {"nothing was sent", "no room"}));
  BOOST_TEST(values_of(orders).empty());
}

BOOST_AUTO_TEST_CASE(wrong_usage_a_missing_topic_and_a_commit_that_does_not_fit_are_named) {
  BOOST_TEST(ends_with(redrive({"--reason", ""}), 2, {"empty"}));
  BOOST_TEST(ends_with(redrive({"--reason", "\xff"}), 2, {"UTF-8"}));
  BOOST_TEST(ends_with(redrive({"--source", "orders[x]"}), 2, {"not a valid name"}));
  BOOST_TEST(ends_with(redrive({"--since", "1h", "--until", "2h"}), 2, {"not after"}));
  BOOST_TEST(ends_with(redrive({"--format", "json"}), 2, {"--dry-run"}));
  BOOST_TEST(ends_with(run({"weir", "dead-letters", "-b", kafka.address()}), 2, {"with -t"}));
  kafka.commit(group, {dead, 0}, 5);
  BOOST_TEST(ends_with(redrive(), 1, {"the log ends at 0"}));
  dead = unique_name("missing");
  for (const auto& program : {redrive_words({}), redrive_words({"--dry-run"}), command("dead-letters", dead)})
    BOOST_TEST(ends_with(run(program), 1, {dead + "' does not exist"}));
}

BOOST_AUTO_TEST_SUITE_END()
