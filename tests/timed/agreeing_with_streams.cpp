// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"
#include "timed/model.hpp"
#include "timed/streams_cases.hpp"
#include "timed/weir_run.hpp"

namespace weir::test::timed {

namespace {

judgement agrees_with_streams(const streams_case& wanted, const outcome& found) {
  const auto report = wanted.differences_from(found);
  return judge(report.empty(), wanted.place + '\n' + report);
}

} // namespace

BOOST_AUTO_TEST_SUITE(agreeing_with_streams)

BOOST_AUTO_TEST_CASE(weir_gives_each_key_the_results_of_kafka_streams) {
  constexpr std::size_t cases_in_a_region = 8;
  const auto cases = read_streams_cases();
  BOOST_TEST(cases.size() >= 1000U);
  for (std::size_t first = 0; first < cases.size(); first += cases_in_a_region) {
    std::vector<scenario> plans;
    for (auto index = first; index < std::min(cases.size(), first + cases_in_a_region); ++index)
      plans.push_back(cases[index].plan);
    for (auto index = first; const auto& found : run_weir(plans))
      BOOST_TEST(agrees_with_streams(cases[index++], found));
  }
}

BOOST_AUTO_TEST_CASE(so_does_the_model) {
  for (const auto& next : read_streams_cases())
    BOOST_TEST(agrees_with_streams(next, run_model(next.plan)));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace weir::test::timed
