// SPDX-License-Identifier: Apache-2.0
#include "support/noted_dispatcher.hpp"

#include <weir/runtime/control/restart_policy.hpp>
#include <weir/runtime/offsets/start_plan.hpp>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

struct commanded_dispatcher : noted_dispatcher {
  commanded_dispatcher() {
    records.add_receiver(receiver_id{1});
    records.open(partition(0), {0}, std::nullopt);
  }

  /// Fetches up to `end`, acknowledges all that is sent, and returns its offsets.
  offsets run_to(std::int64_t end) {
    offsets seen;
    for (int round = 0; round < 100; ++round) {
      if (fetching.contains(0) && fetching[0] < end)
        fetch(0, 1);
      records.step(now);
      for (const auto& next : std::exchange(sent, {})) {
        seen = seen + offsets_of(next.batch);
        records.answer(next.number, std::nullopt, now);
      }
    }
    return seen;
  }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(dispatcher_commands, commanded_dispatcher)

BOOST_AUTO_TEST_CASE(the_narrowest_pause_rule_wins_and_a_wider_one_clears_it) {
  pause_rules paused;
  paused.set(everything(), true);
  paused.set({"a", all_partitions}, false);
  paused.set({"a", 1}, true);
  BOOST_CHECK(paused.is_paused({"b", 0}) && !paused.is_paused({"a", 0}) && paused.is_paused({"a", 1}));
  paused.set(everything(), false);
  BOOST_CHECK(!paused.is_paused({"b", 0}) && !paused.is_paused({"a", 1}));
}

BOOST_AUTO_TEST_CASE(a_done_set_outlasts_a_replay_and_still_counts_as_read_meanwhile) {
  done_set inherited;
  inherited.ranges.add({5}, {9});
  records.open(partition(0), {4}, std::nullopt, inherited);
  BOOST_TEST(records.replay(partition(0), {2}, {7}));
  BOOST_TEST(records.reached(partition(0)).value == 9);
  CHECK_SAME(run_to(10), (offsets{2, 3, 4, 5, 6, 9}));
}

BOOST_AUTO_TEST_CASE(a_pause_keeps_what_was_fetched_while_the_budget_has_room) {
  fetch(0, 6);
  pause_rules paused;
  paused.set(everything(), true);
  records.apply_desired(paused, nullptr);
  BOOST_TEST(run_to(6).empty());
  records.apply_desired({}, nullptr);
  BOOST_TEST(fetching.at(0) == 6);
  CHECK_SAME(run_to(6), range(0, 6));
}

BOOST_AUTO_TEST_CASE(a_pause_returns_a_budget_that_is_half_used_outlives_a_rebalance_and_loses_nothing) {
  while (records.bytes() < rules.budget / 2)
    fetch(0, 2);
  pause_rules paused;
  paused.set(everything(), true);
  records.apply_desired(paused, nullptr);
  records.step(now);
  BOOST_TEST(records.bytes() == 0U);
  BOOST_TEST(run_to(6).empty());
  records.open(partition(0), {0}, std::nullopt);
  BOOST_TEST(run_to(6).empty());
  BOOST_TEST(records.describe(partition(0)).detail == "by a command");
  records.apply_desired({}, nullptr);
  CHECK_SAME(run_to(6), range(0, 6));
}

BOOST_AUTO_TEST_CASE(a_replay_sends_what_is_done_of_its_range_and_the_commit_stays) {
  run_to(6);
  BOOST_TEST(!records.replay(partition(0), {6}, {9}));
  BOOST_TEST(records.replay(partition(0), {0}, {9}));
  BOOST_TEST(records.replay(partition(0), {1}, {3}));
  BOOST_TEST(records.commit_target(partition(0), now).value == 6);
  CHECK_SAME(run_to(8), (offsets{1, 2, 6, 7}));
}

BOOST_AUTO_TEST_CASE(under_at_most_once_a_paused_partition_commits_nothing_ahead) {
  auto once = small_rules();
  once.at_most_once = true;
  noted_dispatcher held{once};
  held.records.open(partition(0), {10}, std::nullopt);
  held.fetch(0, 4);
  pause_rules paused;
  paused.set(everything(), true);
  held.records.apply_desired(paused, nullptr);
  BOOST_TEST((!held.records.awaits_commit() && held.records.commit_target(partition(0), now).value == 10));
  held.records.apply_desired({}, nullptr);
  BOOST_TEST((held.records.awaits_commit() && held.records.commit_target(partition(0), now).value == 14));
}

BOOST_AUTO_TEST_CASE(under_at_most_once_a_replay_waits_for_what_is_in_flight_and_an_old_commit_clears_nothing) {
  auto once = small_rules();
  once.at_most_once = true;
  noted_dispatcher held{once};
  held.records.add_receiver(receiver_id{1});
  held.records.open(partition(0), {10}, std::nullopt);
  held.fetch(0, 2);
  held.records.note_commit(partition(0), held.records.commit_target(partition(0), now));
  held.records.step(now);
  BOOST_TEST(!held.records.replay(partition(0), {0}, {4}));
  BOOST_TEST(!held.sent.at(0).batch.ack_state->is_stale());
  held.records.answer(held.sent.at(0).number, std::nullopt, now);
  BOOST_TEST(held.fetching.at(0) == 0);
  BOOST_TEST(held.records.commit_target(partition(0), now).value == 12);
  const auto before_seek = held.records.openings();
  held.records.open(partition(0), {0}, std::nullopt);
  held.records.note_commit(partition(0), {12}, before_seek);
  BOOST_TEST(held.records.commit_target(partition(0), now).value == 0);
}

BOOST_AUTO_TEST_CASE(a_rate_limit_cuts_batches_and_spaces_them) {
  records.apply_desired({}, std::make_shared<rate_limit>(10.0));
  fetch(0, 6);
  for (std::int64_t next = 0; next < 5; ++next) {
    CHECK_SAME(run_to(0), offsets{next});
    BOOST_CHECK(records.describe(partition(0)).state == partition_state::rate_limited);
    BOOST_CHECK(records.step(now) == now + 100ms);
    now += 100ms;
  }
}

BOOST_AUTO_TEST_CASE(pollers_that_share_a_rate_alternate_and_save_nothing_up) {
  rate_limit shared{10};
  BOOST_CHECK(shared.charge(1, now) == now + 100ms);
  BOOST_CHECK(shared.charge(2, now) == now + 300ms);
  BOOST_CHECK(shared.charge(1, now + 1h) == now + 1h + 100ms);
}

BOOST_AUTO_TEST_CASE(restarts_back_off_up_to_a_limit_that_a_healthy_minute_renews) {
  restart_policy policy{2, 100ms};
  policy.note_start(now);
  BOOST_CHECK(!policy.note_failure(errc::fenced, false, now) &&
              !policy.note_failure(errc::malformed_record, false, now));
  BOOST_CHECK(policy.note_failure(errc::client_failed, false, now) == 100ms);
  BOOST_CHECK(policy.note_failure(errc::client_failed, false, now) == 200ms);
  BOOST_CHECK(!policy.note_failure(errc::client_failed, false, now + 59s));
  BOOST_CHECK(!policy.note_failure(errc::actor_failed, false, now + 5min));
  BOOST_CHECK(policy.note_failure(errc::client_failed, false, now + 60s) == 100ms);
}

BOOST_AUTO_TEST_CASE(a_special_start_wins_only_where_its_cause_allows) {
  const auto start = [](special_start special, const stored_commit& stored, std::optional<offset> supplied = {}) {
    const auto plan = must(start_plan::make(std::make_shared<settings>(), {}, {{partition(0), special}}));
    return must(plan->choose(partition(0), stored, supplied, {0})).start.position.value;
  };
  const std::string marker = "weir1;start=default;partitions=1";
  BOOST_TEST(start({start_cause::command, {7}}, {{3}, marker}, offset{4}) == 7);
  BOOST_TEST(start({start_cause::new_cluster, {7}}, {{3}, ""}) == 7);
  BOOST_TEST(start({start_cause::new_cluster, {7}}, {{3}, marker}) == 3);
  const special_start from_predecessor{start_cause::predecessor, {7}, {3}};
  BOOST_TEST(start(from_predecessor, {{3}, marker}) == 7);
  BOOST_TEST(start(from_predecessor, {{9}, marker}) == 9);
  BOOST_TEST(start(from_predecessor, {{1}, marker}) == 1);
  BOOST_TEST(start(from_predecessor, {{3}, marker}, offset{4}) == 4);
}

BOOST_AUTO_TEST_SUITE_END()
