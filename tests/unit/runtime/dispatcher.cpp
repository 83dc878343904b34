// SPDX-License-Identifier: Apache-2.0
#include "support/noted_dispatcher.hpp"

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

BOOST_AUTO_TEST_CASE(a_partition_wants_batches_only_while_its_receiver_has_room_for_them) {
  records.open(partition(0), {0}, std::nullopt);
  BOOST_TEST((!records.wants_batches() && records.batches_wanted(partition(0)) == 0));
  records.add_receiver(receiver_id{1});
  BOOST_TEST((records.wants_batches() && records.is_awaited(partition(0), now)));
  fetch(0, 10);
  BOOST_TEST(records.batches_wanted(partition(0)) == 2 * rules.max_in_flight - 5);
  records.step(now);
  BOOST_TEST((records.batches_wanted(partition(0)) == 0 && !records.is_awaited(partition(0), now)));
  records.answer(sent[0].number, std::nullopt, now);
  records.answer(sent[1].number, std::nullopt, now);
  records.step(now);
  BOOST_TEST(records.batches_wanted(partition(0)) == 2 * rules.max_in_flight);
}

BOOST_AUTO_TEST_CASE(among_priorities_a_partition_wants_batches_before_it_has_credit) {
  auto ranked = small_rules();
  ranked.priorities = {{"t", 2}, {"u", 1}};
  noted_dispatcher blocked{ranked};
  blocked.records.open(partition(0), {0}, std::nullopt);
  blocked.fetch(0, 2);
  BOOST_TEST(blocked.records.wants_batches());
  BOOST_TEST(blocked.records.batches_wanted(partition(0)) == 2 * ranked.max_in_flight - 1);
}

BOOST_AUTO_TEST_SUITE_END()
