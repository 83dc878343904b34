// SPDX-License-Identifier: Apache-2.0
#include "support/noted_dispatcher.hpp"

#include <weir/runtime/fetch/fetch_sizer.hpp>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

/// Partition 0 fills the budget, and partition 1 has records in Kafka.
struct crowded_dispatcher : noted_dispatcher {
  void crowd(std::uint64_t receivers) {
    for (std::uint64_t id = 0; id < receivers; ++id)
      records.add_receiver(receiver_id{id});
    for (const auto number : {0, 1})
      records.open(partition(number), {0}, std::nullopt);
    while (!records.is_full())
      fetch(0, 2);
  }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(dispatchers, crowded_dispatcher)

BOOST_AUTO_TEST_CASE(a_partition_over_its_share_is_paused_only_for_one_that_could_move_and_resumes_at_its_own_offset) {
  crowd(2);
  records.step(now);
  BOOST_TEST(records.pauses() == 0U);
  records.note_end(partition(1), {5});
  records.step(now += 1ms);
  BOOST_TEST(records.pauses() == 1U);
  BOOST_TEST(records.bytes() <= rules.budget / 2);
  BOOST_CHECK(records.describe(partition(0)).state == partition_state::paused);
  for (std::size_t i = 0; i < sent.size() && !fetching.contains(0); ++i) {
    records.answer(sent[i].number, std::nullopt, now);
    records.step(now += 1ms);
  }
  BOOST_TEST(fetching.at(0) == sent.back().batch.records->last().value + 1);
}

BOOST_AUTO_TEST_CASE(a_slow_receiver_pauses_nothing) {
  crowd(1);
  records.note_end(partition(1), {5});
  for (std::size_t i = 0; i < 20; ++i) {
    records.step(now);
    records.step(now += 500ms);
    records.answer(sent.at(i).number, std::nullopt, now);
    fetch(0, 2);
  }
  BOOST_TEST(records.pauses() == 0U);
}

BOOST_AUTO_TEST_CASE(status_says_why_a_partition_is_not_moving) {
  const auto state = [this](std::int32_t number) { return to_string(records.describe(partition(number)).state); };
  crowd(0);
  BOOST_TEST(state(0) == "no receiver");
  records.add_receiver(receiver_id{1});
  records.step(now);
  BOOST_TEST(state(0) == "waiting for receiver");
  BOOST_TEST(state(1) == "waiting for budget");
  records.note_end(partition(1), {0});
  BOOST_TEST(state(1) == "caught up");
  records.answer(sent.front().number, "no", now);
  BOOST_TEST(state(0) == "retrying");
  records.drain(partition(0));
  BOOST_TEST(state(0) == "draining");
}

BOOST_AUTO_TEST_CASE(partitions_spread_evenly_whatever_their_numbers) {
  routing routes{false};
  const auto load_of = [&](std::uint64_t id) {
    return std::ranges::count_if(range(0, 6), [&](std::int64_t i) {
      return routes.targets(partition(static_cast<std::int32_t>(6 * i))).front() == receiver_id{id};
    });
  };
  routes.add(receiver_id{1});
  for (std::int32_t i = 0; i < 6; ++i)
    routes.open(partition(6 * i));
  routes.add(receiver_id{2});
  routes.add(receiver_id{3});
  CHECK_SAME((offsets{load_of(1), load_of(2), load_of(3)}), (offsets{2, 2, 2}));
  routes.remove(receiver_id{1});
  CHECK_SAME((offsets{load_of(2), load_of(3)}), (offsets{3, 3}));
}

BOOST_AUTO_TEST_CASE(fetches_grow_until_they_decode_to_the_allowance) {
  constexpr std::size_t allowance = 8'000'000;
  for (const std::size_t expansion : {1U, 4U, 1000U}) {
    fetch_sizer sizer{allowance, 50'000'000};
    for (int round = 0; round < 10; ++round) {
      sizer.observe(sizer.limit(), sizer.limit() * expansion);
      BOOST_TEST(sizer.limit() * expansion <= allowance);
    }
    BOOST_TEST(sizer.limit() == allowance / expansion);
    sizer.observe(100, 100 * expansion); // A trickle from another broker.
    BOOST_TEST(sizer.limit() == allowance / expansion);
    sizer.observe(sizer.limit(), 2 * allowance);
    BOOST_TEST(sizer.limit() == allowance / expansion / 2);
  }
}

BOOST_AUTO_TEST_CASE(fetches_of_many_partitions_borrow_only_what_the_budget_has_left) {
  constexpr std::size_t mib = 1 << 20;
  fetch_sizer sizer{4 * mib, 50 * mib};
  const auto limit_with = [&](std::size_t partitions, std::size_t room, std::size_t brokers) {
    sizer.borrow(partitions, room, brokers);
    for (int round = 0; round < 10; ++round)
      sizer.observe(sizer.limit(), sizer.limit());
    return sizer.limit();
  };
  BOOST_TEST(limit_with(8, 48 * mib, 1) == 4 * mib);
  BOOST_TEST(limit_with(512, 48 * mib, 1) == 8 * mib);
  BOOST_TEST(limit_with(10'000, 48 * mib, 1) == 16 * mib);
  BOOST_TEST(limit_with(10'000, 48 * mib, 3) == 8 * mib);
  BOOST_TEST(limit_with(10'000, 0, 0) == 4 * mib);
}

BOOST_AUTO_TEST_CASE(well_compressed_fetches_borrow_nothing) {
  constexpr std::size_t mib = 1 << 20;
  for (const auto& [expansion, decoded] : {std::pair<std::size_t, std::size_t>{8, 16 * mib}, {16, 4 * mib}}) {
    fetch_sizer sizer{4 * mib, 50 * mib};
    sizer.borrow(10'000, 48 * mib, 1);
    for (int round = 0; round < 10; ++round)
      sizer.observe(sizer.limit(), expansion * sizer.limit());
    BOOST_TEST(expansion * sizer.limit() == decoded);
  }
}

BOOST_AUTO_TEST_SUITE_END()
