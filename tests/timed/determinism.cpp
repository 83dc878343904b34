// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"
#include "timed/random_scenario.hpp"
#include "timed/weir_run.hpp"

#include <random>

namespace weir::test::timed {

namespace {

run_options disturbed(std::uint64_t seed, bool is_on_disk) {
  std::mt19937_64 random{seed};
  return {.seed = random(),
          .members = static_cast<std::int32_t>(1 + random() % 3),
          .workers = static_cast<std::uint32_t>(1 + random() % 3),
          .is_on_disk = is_on_disk,
          .rounds = 1 + random() % 4};
}

/// Compares a run with one that has a single member, all records from the start, and no fault.
judgement is_as_undisturbed(const scenario& plan, const run_options& options) {
  const auto report = differences(run_weir({&plan, 1}).front(), run_weir({&plan, 1}, options).front());
  return judge(report.empty(), describe(options) + '\n' + describe(plan) + report);
}

/// Without kinds, each scenario has others.
void check_determinism(std::size_t count, const std::vector<stage_kind>& kinds, bool is_on_disk = false) {
  for (const auto seed : scenario_seeds(count))
    BOOST_TEST_CONTEXT("WEIR_SEED=" << seed)
  BOOST_TEST(is_as_undisturbed(kinds.empty() ? random_scenario(seed) : random_scenario(seed, kinds),
                               disturbed(seed, is_on_disk)));
}

} // namespace

BOOST_AUTO_TEST_SUITE(determinism)

using enum stage_kind;

BOOST_AUTO_TEST_CASE(batches_orders_members_workers_and_faults_change_no_result) {
  check_determinism(30, {});
}

BOOST_AUTO_TEST_CASE(nor_do_they_behind_a_rekey) {
  check_determinism(10, {timers, rekey, stream_join, windows});
}

BOOST_AUTO_TEST_CASE(nor_does_state_on_disk) {
  check_determinism(4, {table_join, timers, rekey, stream_join, sessions, windows}, true);
}

BOOST_AUTO_TEST_CASE(the_comparison_fails_if_tasks_do_not_wait_for_a_quiet_input) {
  std::size_t failures = 0;
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    auto plan = random_scenario(seed, {stream_join, windows});
    // With the same last heartbeat in all partitions, only the delays between the rounds can make a difference.
    for (auto* log : {&plan.stream, &plan.stages.front().other})
      for (auto& partition : log->partitions)
        partition.push_back({.key = {}, .time = 400, .value = {}});
    BOOST_TEST(is_as_undisturbed(plan, {.passes_quiet_inputs = true}));
    BOOST_TEST(is_as_undisturbed(plan, {.seed = seed, .rounds = 4}));
    failures += is_as_undisturbed(plan, {.seed = seed, .rounds = 4, .passes_quiet_inputs = true}) ? 0U : 1U;
  }
  BOOST_TEST(failures > 0U);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace weir::test::timed
