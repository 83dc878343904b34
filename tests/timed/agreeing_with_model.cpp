// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"
#include "timed/model.hpp"
#include "timed/random_scenario.hpp"
#include "timed/weir_run.hpp"

namespace weir::test::timed {

namespace {

/// Without kinds, each scenario has others. Returns the number of late records at the last stage.
std::size_t compare_with_model(std::size_t count, const std::vector<stage_kind>& kinds) {
  std::size_t results = 0;
  std::size_t late = 0;
  const auto seeds = scenario_seeds(count);
  for (const auto seed : seeds) {
    const auto plan = kinds.empty() ? random_scenario(seed) : random_scenario(seed, kinds);
    BOOST_TEST_CONTEXT("WEIR_SEED=" << seed << '\n' << describe(plan)) {
      const auto found = run_weir({&plan, 1}).front();
      const auto report = differences(run_model(plan), found);
      BOOST_TEST(judge(report.empty(), '\n' + report));
      for (const auto& [name, items] : found) {
        results += name.starts_with("out") ? items.size() : 0;
        late += name.starts_with("late " + std::to_string(plan.stages.size() - 1)) ? items.size() : 0;
      }
    }
  }
  BOOST_TEST(results >= seeds.size());
  return late;
}

} // namespace

BOOST_AUTO_TEST_SUITE(agreeing_with_model)

using enum stage_kind;

BOOST_AUTO_TEST_CASE(inputs_are_merged_by_their_clocks_and_then_their_names) {
  compare_with_model(20, {merge, merge});
}

BOOST_AUTO_TEST_CASE(windows_have_the_results_and_the_late_records_of_the_model) {
  BOOST_TEST(compare_with_model(30, {windows}) > 0U);
}

BOOST_AUTO_TEST_CASE(so_have_sessions) {
  BOOST_TEST(compare_with_model(30, {sessions}) > 0U);
}

BOOST_AUTO_TEST_CASE(so_have_joins_with_a_table) {
  BOOST_TEST(compare_with_model(30, {table_join}) > 0U);
}

BOOST_AUTO_TEST_CASE(so_have_joins_of_two_streams) {
  BOOST_TEST(compare_with_model(30, {stream_join}) > 0U);
}

BOOST_AUTO_TEST_CASE(timers_fire_and_states_expire_as_in_the_model) {
  compare_with_model(30, {timers});
  compare_with_model(10, {timers, timers});
}

BOOST_AUTO_TEST_CASE(the_results_of_windows_are_never_late_in_the_next_windows) {
  BOOST_TEST(compare_with_model(10, {windows, windows}) == 0U);
  BOOST_TEST(compare_with_model(10, {windows, sessions}) == 0U);
  BOOST_TEST(compare_with_model(10, {stream_join, windows}) == 0U);
  BOOST_TEST(compare_with_model(10, {windows, rekey, windows}) == 0U);
}

BOOST_AUTO_TEST_CASE(the_tasks_behind_a_rekey_restore_one_order) {
  compare_with_model(15, {rekey});
  compare_with_model(10, {timers, rekey, timers});
  compare_with_model(10, {rekey, stream_join, windows});
  compare_with_model(10, {sessions, rekey, table_join, rekey});
  compare_with_model(10, {table_join, rekey, table_join});
}

BOOST_AUTO_TEST_CASE(any_stages_in_a_row_agree_with_the_model) {
  compare_with_model(60, {});
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace weir::test::timed
