// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"

#include <weir/runtime/redrive/redrive_plan.hpp>

#include <random>

using namespace weir;
using namespace weir::test;

namespace {

raw_message numbered_letter(std::int64_t at, const std::string& reason) {
  return {.key = {},
          .value = {},
          .topic = "dead",
          .offset = {at},
          .timestamp = timestamp{std::chrono::milliseconds{at * 7 % 10}},
          .headers = {{"weir.topic", "orders"},
                      {"weir.partition", std::to_string(at % 2)},
                      {"weir.offset", "0"},
                      {"weir.timestamp", "0"},
                      {"weir.reason", reason},
                      {"weir.attempts", "1"}}};
}

/// Runs a redrive from a commit, and counts each letter that arrives. The letter `failing` fails if it is chosen, and
/// only every other one of the later letters arrives then.
detail::stored_commit model_redrive(const detail::stored_commit& stored, const detail::letter_choice& choice,
                                    const std::vector<raw_message>& letters, offset failing,
                                    std::map<offset, int>& arrivals) {
  const detail::redrive_request request{.choice = choice};
  detail::redrive_partition run{request, must(detail::redrive_progress::read(stored)), letters.back().offset + 2};
  const auto first = run.first_commit();
  std::optional<offset> failed;
  std::vector<offset> later;
  for (const auto& letter : letters) {
    if (letter.offset < first.position || run.judge(letter) != detail::letter_fate::chosen)
      continue;
    BOOST_TEST(choice.includes(letter));
    if (letter.offset == failing)
      failed = failing;
    else if (!failed)
      ++arrivals[letter.offset];
    else if (letter.offset.value % 2 == 0)
      ++arrivals[later.emplace_back(letter.offset)];
  }
  failed ? run.note_sent(failed) : run.finish();
  BOOST_TEST(run.progress().to_commit().metadata.size() <= first.metadata.size());
  for (const auto at : later)
    run.note_arrived(at);
  return run.progress().to_commit();
}

} // namespace

BOOST_AUTO_TEST_SUITE(redrive_progress)

BOOST_AUTO_TEST_CASE(any_choices_and_failures_followed_by_a_whole_run_send_each_letter_once) {
  const std::vector<detail::letter_choice> choices{{},
                                                   {.reasons = {"bad"}},
                                                   {.reasons = {"order #", "\"é\""}},
                                                   {.reasons = {"order 1"}, .sources = {"orders[1]"}},
                                                   {.letters = {"dead[0]@3", "dead[0]@12"}},
                                                   {.since = timestamp{3ms}, .until = timestamp{7ms}}};
  const std::vector<std::string> reasons{"bad", "order 1", "order 22", "bad \"é\""};
  for (unsigned seed = 0; seed < 40; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    std::mt19937 random{seed};
    std::vector<raw_message> letters;
    std::map<offset, int> arrivals;
    detail::stored_commit stored{offset{0}, "weir1;start=default;partitions=1"};
    for (int run = 0; run < 6; ++run) {
      for (int added = 0; added < 4; ++added)
        letters.push_back(numbered_letter(letters.empty() ? 0 : letters.back().offset.value + 2 + (added % 2),
                                          reasons.at(random() % reasons.size())));
      const auto failing = letters.at(random() % letters.size()).offset;
      stored = model_redrive(stored, choices.at(random() % choices.size()), letters, failing, arrivals);
    }
    stored = model_redrive(stored, {}, letters, no_offset, arrivals);
    for (const auto& letter : letters)
      BOOST_TEST(arrivals[letter.offset] == 1);
    BOOST_TEST(stored.metadata == R"(weir-redrive1;{"done":[]})");
  }
}

BOOST_AUTO_TEST_CASE(the_first_version_is_read_and_a_later_or_damaged_one_is_refused) {
  const auto read = [](const char* metadata) { return detail::redrive_progress::read({offset{2}, metadata}); };
  const auto progress =
      must(read(R"(weir-redrive1;{"done":[{"offsets":[[4,9]],"reasons":["order #"]}],"inDoubt":true}  )"));
  BOOST_TEST(progress.is_in_doubt());
  for (const auto at : range(0, 11)) {
    BOOST_TEST(progress.is_done(numbered_letter(at, "order 17")) == (at < 2 || (at >= 4 && at < 9)));
    BOOST_TEST(progress.is_done(numbered_letter(at, "bad")) == (at < 2));
  }
  BOOST_TEST(fails_with(read("weir-redrive2;{}"), errc::unsupported, "later release"));
  for (const auto* damaged : {"weir-redrive1;", "weir-redrive1;{}", R"(weir-redrive1;{"done":[{"offsets":[[4]]}]})"})
    BOOST_TEST(fails_with(read(damaged), errc::unreadable_data, "damaged"));
}

BOOST_AUTO_TEST_SUITE_END()
