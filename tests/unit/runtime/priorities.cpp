// SPDX-License-Identifier: Apache-2.0

#include "support/noted_dispatcher.hpp"

#include <random>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

/// Serves batches of random sizes from the levels that have records, and gives each level's share.
std::vector<double> serve_levels(priority_scheduler& levels, const std::vector<bool>& has_records, std::mt19937& random,
                                 int batches = 4000) {
  std::vector<double> shares(has_records.size());
  double total = 0;
  for (int i = 0; i < batches; ++i) {
    const auto level = *std::ranges::find_if(levels.ranking(), [&](std::size_t next) { return has_records[next]; });
    const auto size = 1 + random() % (level == 0 ? 50 : 500);
    levels.charge(level, size);
    shares[level] += static_cast<double>(size);
    total += static_cast<double>(size);
  }
  for (auto& share : shares)
    share /= total;
  return shares;
}

/// The topic `high` has partition 0, and `low` has 1 to 8.
struct two_levels : noted_dispatcher {
  explicit two_levels(bool is_strict) : noted_dispatcher{rules_for(is_strict)} {
    records.add_receiver(receiver_id{1});
    for (std::int32_t number = 0; number < 9; ++number)
      records.open(source(number), {0}, std::nullopt);
  }

  static dispatch_rules rules_for(bool is_strict) {
    auto limits = small_rules();
    limits.budget = 1'000'000;
    limits.priorities = {{"high", 3}, {"low", 1}};
    limits.is_strict = is_strict;
    return limits;
  }

  static topic_partition source(std::int32_t number) { return {number == 0 ? "high" : "low", number}; }

  void give(std::int32_t number, std::int64_t count) {
    const auto from = std::exchange(fetching[number], fetching[number] + count);
    records.accept(source(number), block_of(range(from, from + count)), {from + count}, now);
  }

  /// Acknowledges batches in order, and returns how many of those that follow are of `high`.
  std::ptrdiff_t answer(std::size_t count) {
    const auto before = std::ssize(sent);
    for (; count > 0; --count) {
      records.answer(sent.at(answered++).number, std::nullopt, now);
      records.step(now);
    }
    return std::count_if(sent.begin() + before, sent.end(),
                         [](const sending& next) { return next.batch.source.partition == 0; });
  }

  std::size_t answered = 0;
};

} // namespace

BOOST_AUTO_TEST_SUITE(priority_levels)

BOOST_AUTO_TEST_CASE(the_levels_that_have_records_share_by_weight_whatever_came_before) {
  for (std::uint32_t seed = 0; seed < 40; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    std::mt19937 random{seed};
    std::vector<std::int64_t> weights(2 + random() % 5);
    std::ranges::generate(weights, [&] { return 1 + random() % 20; });
    priority_scheduler levels{weights, false, 0};
    for (int phase = 0; phase < 3; ++phase) {
      std::vector<bool> has_records(weights.size());
      const auto surely = random() % weights.size();
      double total = 0;
      for (std::size_t i = 0; i < weights.size(); ++i) {
        has_records[i] = i == surely || random() % 3 > 0;
        total += has_records[i] ? static_cast<double>(weights[i]) : 0;
      }
      const auto shares = serve_levels(levels, has_records, random);
      for (std::size_t i = 0; i < weights.size(); ++i)
        BOOST_TEST(std::abs(shares[i] - (has_records[i] ? static_cast<double>(weights[i]) / total : 0)) < 0.01);
    }
  }
}

BOOST_AUTO_TEST_CASE(strict_levels_get_their_least_share_and_the_top_one_the_rest) {
  for (std::uint32_t seed = 0; seed < 40; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    std::mt19937 random{seed};
    std::vector<std::int64_t> weights(2 + random() % 3);
    std::iota(weights.begin(), weights.end(), 1);
    std::ranges::shuffle(weights, random);
    const auto least = static_cast<double>(seed % 5) * 0.05;
    priority_scheduler levels{weights, true, least};
    std::vector<bool> has_records(weights.size());
    has_records[random() % weights.size()] = true;
    serve_levels(levels, has_records, random);
    const auto shares = serve_levels(levels, std::vector<bool>(weights.size(), true), random);
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const auto wanted =
          weights[i] == std::ssize(weights) ? 1 - least * static_cast<double>(weights.size() - 1) : least;
      BOOST_TEST(std::abs(shares[i] - wanted) <= (least == 0 ? 0 : 0.01));
    }
  }
}

BOOST_AUTO_TEST_CASE(strict_levels_of_one_weight_share_evenly_between_urgent_batches) {
  std::mt19937 random{1};
  priority_scheduler levels{std::vector<std::int64_t>{1, 1, 2}, true, 0};
  std::array<double, 2> records{};
  for (int i = 0; i < 1000; ++i) {
    BOOST_REQUIRE(levels.ranking().front() == 2U);
    levels.charge(2, 500);
    const auto level = levels.ranking()[1];
    const auto size = 1 + random() % 100;
    levels.charge(level, size);
    records.at(level) += static_cast<double>(size);
  }
  BOOST_TEST(std::abs(records[0] - records[1]) <= 100);
}

BOOST_AUTO_TEST_CASE(a_dispatcher_shares_by_weight_not_by_partitions_and_follows_new_weights) {
  two_levels run{false};
  for (std::int32_t number = 0; number < 9; ++number)
    run.give(number, 1000);
  run.records.step(run.now);
  BOOST_TEST(std::abs(run.answer(100) - 75) <= 1);
  run.records.reweigh({{"high", 1}, {"low", 4}});
  BOOST_TEST(std::abs(run.answer(100) - 20) <= 1);
}

BOOST_AUTO_TEST_CASE(a_backlog_fills_neither_the_mailbox_nor_the_budget_of_an_urgent_topic) {
  two_levels run{true};
  run.give(0, 0);
  for (std::int32_t number = 1; number < 9; ++number)
    run.give(number, 2000);
  run.records.step(run.now);
  BOOST_TEST(run.sent.size() == run.rules.max_in_flight);
  BOOST_CHECK(run.records.is_full(1) && !run.records.is_full(0));
  run.give(0, 1);
  run.records.note_end(two_levels::source(0), {1});
  BOOST_TEST(run.answer(1) == 1);
  BOOST_TEST(run.answer(3) == 0);
  BOOST_TEST(run.sent.size() == 8U);
}

BOOST_AUTO_TEST_CASE(a_level_whose_records_are_on_their_way_keeps_its_rank_for_a_second) {
  two_levels run{true};
  run.give(1, 20);
  BOOST_CHECK(run.records.step(run.now) == run.now + 1s);
  BOOST_TEST(run.sent.empty());
  run.records.step(run.now += 1s);
  BOOST_TEST(run.sent.size() == 4U);
  run.answer(4);
  BOOST_TEST(run.sent.size() == 8U);
}

BOOST_AUTO_TEST_SUITE_END()
