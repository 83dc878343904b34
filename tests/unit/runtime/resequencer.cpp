// SPDX-License-Identifier: Apache-2.0

#include "support/blocks.hpp"

#include <weir/runtime/resequence/resequencer_core.hpp>

#include <deque>
#include <random>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

using numbered = record<std::string, std::string>;

std::optional<std::int64_t> number_in(const numbered& next) {
  return next.value == "none" ? std::nullopt : std::optional<std::int64_t>{std::stoll(*next.value)};
}

/// Numbers with the same tens are equal.
bool by_tens(const numbered& left, const numbered& right) {
  return *number_in(left) / 10 < *number_in(right) / 10;
}

/// A resequencer whose runs are only noted, until the test answers them.
struct recording_resequencer {
  template <class Function>
  recording_resequencer(const resequence_options& options, Function function)
      : core{options, make_sequence_rule<std::string, std::string>(function),
             [this](const packed_batch& run, completion then) {
               BOOST_REQUIRE(std::ranges::is_sorted(offsets_of(run)));
               offsets numbers;
               for (const auto& next : batch<std::string, std::string>{run, nullptr})
                 numbers.push_back(*number_in(next));
               sent = sent + numbers;
               unanswered.emplace_back(numbers, std::move(then));
             }} {}

  /// A negative number stands for a record without one.
  void give(const offsets& numbers, std::int32_t partition = 0) {
    auto records = std::make_shared<record_block>();
    for (const auto number : numbers)
      records->append({{positions[partition]++}, -1, std::nullopt, number < 0 ? "none" : std::to_string(number), {}});
    core.admit(
        {{"t", partition}, epoch{1}, 0, records, notes},
        [this, numbers](const expected<void>& outcome) {
          ++(outcome ? acknowledged : failed);
          if (outcome && checks_answers)
            BOOST_TEST(std::ranges::all_of(numbers, [this](std::int64_t number) { return handled.contains(number); }));
        },
        now);
    core.step(now, false);
  }

  void pass(milliseconds time, bool is_busy = false) { core.step(now += time, is_busy); }

  void answer(std::size_t index, const expected<void>& outcome = {}) {
    const auto [numbers, then] = unanswered.at(index);
    unanswered.erase(unanswered.begin() + static_cast<std::ptrdiff_t>(index));
    handled.insert(numbers.begin(), numbers.end());
    then(outcome);
  }

  resequencer_core core;
  instant now{1h};
  std::shared_ptr<ack_state> notes =
      std::make_shared<ack_state>(ack_state::policy{.drops_malformed = true, .dead_letters_rejected = true});
  std::map<std::int32_t, std::int64_t> positions;
  offsets sent;
  std::deque<std::pair<offsets, completion>> unanswered;
  std::set<std::int64_t> handled;
  bool checks_answers = false;
  int acknowledged = 0;
  int failed = 0;
};

/// Gives the numbers in random batches of random partitions, while runs are answered in a random order.
void feed_randomly(recording_resequencer& run, const offsets& numbers, std::mt19937& random) {
  run.checks_answers = true;
  int batches = 0;
  for (auto next = numbers.begin(); next != numbers.end(); ++batches) {
    const auto size = std::min(numbers.end() - next, static_cast<std::ptrdiff_t>(1 + random() % 9));
    run.give({next, next + size}, static_cast<std::int32_t>(random() % 3));
    next += size;
    run.pass(1ms);
    while (!run.unanswered.empty() && random() % 3 > 0)
      run.answer(random() % run.unanswered.size());
  }
  run.pass(1s);
  while (!run.unanswered.empty())
    run.answer(random() % run.unanswered.size());
  BOOST_TEST(run.acknowledged == batches);
}

} // namespace

BOOST_AUTO_TEST_SUITE(resequencer_machine)

BOOST_AUTO_TEST_CASE(batch_mode_is_a_stable_sort_of_each_batch_and_acknowledges_only_what_is_handled) {
  for (std::uint32_t seed = 0; seed < 200; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    std::mt19937 random{seed};
    const auto size = static_cast<std::int64_t>(1 + random() % 40);
    const bool reverse = seed % 2 == 1;
    recording_resequencer run{{.size = size, .reverse = reverse}, by_tens};
    auto numbers = range(0, 150);
    std::ranges::shuffle(numbers, random);
    feed_randomly(run, numbers, random);
    for (std::int64_t first = 0; first < 150; first += size)
      std::ranges::stable_sort(numbers.begin() + first, numbers.begin() + std::min<std::int64_t>(first + size, 150), {},
                               [reverse](std::int64_t number) { return number / 10 * (reverse ? -1 : 1); });
    CHECK_SAME(run.sent, numbers);
  }
}

BOOST_AUTO_TEST_CASE(stream_mode_sorts_what_comes_in_time_and_passes_each_record_once_in_any_case) {
  for (std::uint32_t seed = 0; seed < 200; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    std::mt19937 random{seed};
    const bool is_tight = seed % 2 == 1;
    recording_resequencer run{is_tight ? resequence_options{.size = 10, .timeout = 3ms} : resequence_options{},
                              number_in};
    auto numbers = range(0, 150);
    std::erase_if(numbers, [&](std::int64_t) { return random() % 20 == 0; });
    const auto sorted = numbers;
    std::ranges::shuffle(numbers, random);
    feed_randomly(run, numbers, random);
    if (is_tight)
      std::ranges::sort(run.sent);
    CHECK_SAME(run.sent, sorted);
  }
}

BOOST_AUTO_TEST_CASE(a_gap_waits_for_its_timeout_which_stands_still_while_the_next_stage_is_busy) {
  recording_resequencer run{{}, number_in};
  run.give({1});
  run.pass(1s);
  run.give({4, 2, 2, -1});
  CHECK_SAME(run.sent, (offsets{1, 2, 2}));
  BOOST_TEST(run.notes->notes().at(0).reason == "it has no sequence number");
  run.pass(999ms, true);
  run.pass(1h);
  BOOST_TEST(run.sent.size() == 3U);
  run.pass(1ms);
  BOOST_TEST(run.sent.back() == 4);
}

BOOST_AUTO_TEST_CASE(a_late_record_follows_the_policy_unless_it_comes_again) {
  for (const auto policy : {on_late::pass, on_late::drop, on_late::reject}) {
    recording_resequencer run{{.on_late = policy}, number_in};
    run.give({4, 5});
    run.pass(1s);
    run.give({3, 6});
    CHECK_SAME(run.sent, (policy == on_late::pass ? offsets{4, 5, 3, 6} : offsets{4, 5, 6}));
    BOOST_TEST(run.notes->notes().size() == (policy == on_late::reject ? 1U : 0U));
    run.positions.clear();
    run.sent.clear();
    run.give({4, 5});
    run.pass(1s);
    CHECK_SAME(run.sent, range(4, 6));
  }
}

BOOST_AUTO_TEST_CASE(a_flush_or_a_recall_sends_all_and_makes_no_record_late) {
  recording_resequencer run{{.on_late = on_late::drop}, number_in};
  run.give({1});
  run.pass(1s);
  run.give({4});
  run.core.flush();
  run.give({2, 3, 5, 8});
  CHECK_SAME(run.sent, (offsets{1, 4, 2, 3, 5}));
  run.notes->recall(true);
  run.pass(1ms);
  BOOST_TEST(run.sent.back() == 8);
}

BOOST_AUTO_TEST_CASE(a_failed_run_or_a_comparator_that_throws_fails_the_batch_once) {
  recording_resequencer refused{{.size = 3}, by_tens};
  refused.give({30, 20, 10});
  refused.answer(0, fail(errc::actor_failed, "no"));
  refused.answer(0);
  refused.answer(0);
  BOOST_CHECK(refused.failed == 1 && refused.acknowledged == 0);

  recording_resequencer throwing{{.size = 3},
                                 [](const numbered&, const numbered&) -> bool { throw std::runtime_error{"no"}; }};
  throwing.give({1, 2});
  throwing.give({3});
  BOOST_CHECK(throwing.failed == 2 && throwing.sent.empty());
}

BOOST_AUTO_TEST_SUITE_END()
