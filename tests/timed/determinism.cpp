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

/// Has a single member, all records from the start, and no fault.
outcome run_undisturbed(const scenario& plan) {
  return run_weir({&plan, 1}).front();
}

judgement gives(const outcome& wanted, const scenario& plan, const run_options& options) {
  const auto report = differences(wanted, run_weir({&plan, 1}, options).front());
  return judge(report.empty(), describe(options) + '\n' + describe(plan) + report);
}

/// Without kinds, each scenario has others.
void check_determinism(std::size_t count, const std::vector<stage_kind>& kinds, std::uint64_t runs,
                       bool is_on_disk = false) {
  for (const auto seed : scenario_seeds(count)) {
    const auto plan = kinds.empty() ? random_scenario(seed) : random_scenario(seed, kinds);
    BOOST_TEST_CONTEXT("WEIR_SEED=" << seed) {
      const auto wanted = run_undisturbed(plan);
      for (std::uint64_t run = 0; run < runs; ++run)
        BOOST_TEST(gives(wanted, plan, disturbed(seed * runs + run, is_on_disk)));
    }
  }
}

} // namespace

BOOST_AUTO_TEST_SUITE(determinism)

using enum stage_kind;

BOOST_AUTO_TEST_CASE(batches_orders_members_workers_and_faults_change_no_result) {
  check_determinism(20, {}, 3);
}

// The task then has a backlog for most of the run, and each record has output, so a fault often meets both.
BOOST_AUTO_TEST_CASE(nor_do_they_repeat_or_lose_any_of_merged_inputs) {
  check_determinism(6, {merge, merge, merge}, 8);
}

BOOST_AUTO_TEST_CASE(nor_do_they_behind_a_rekey) {
  check_determinism(6, {timers, rekey, stream_join, windows}, 3);
}

BOOST_AUTO_TEST_CASE(nor_does_state_on_disk) {
  check_determinism(4, {table_join, timers, rekey, stream_join, sessions, windows}, 1, true);
}

BOOST_AUTO_TEST_CASE(the_comparison_fails_if_tasks_do_not_wait_for_a_quiet_input) {
  std::size_t failures = 0;
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    auto plan = random_scenario(seed, {stream_join, windows});
    // With the same last heartbeat in all partitions, only the delays between the rounds can make a difference.
    for (auto* log : {&plan.stream, &plan.stages.front().other})
      for (auto& partition : log->partitions)
        partition.push_back({.key = {}, .time = 400, .value = {}});
    const auto wanted = run_undisturbed(plan);
    BOOST_TEST(gives(wanted, plan, {.passes_quiet_inputs = true}));
    BOOST_TEST(gives(wanted, plan, {.seed = seed, .rounds = 4}));
    failures += gives(wanted, plan, {.seed = seed, .rounds = 4, .passes_quiet_inputs = true}) ? 0U : 1U;
  }
  BOOST_TEST(failures > 0U);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace weir::test::timed
