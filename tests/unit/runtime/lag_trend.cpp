// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"

#include <weir/runtime/admin/lag_trend.hpp>

using namespace weir;
using namespace weir::test;

namespace {

struct trend_fixture {
  void report(std::chrono::seconds time, std::int64_t commit, std::int64_t end) {
    trend.add({{}, {}, detail::instant{time}, {{source, {.commit = {commit}, .end = {end}}}}});
  }

  topic_partition source{"orders", 0};
  detail::lag_trend trend;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(lag_trends, trend_fixture)

BOOST_AUTO_TEST_CASE(commits_that_move_in_steps_give_a_steady_rate_and_a_stall_shows_within_half_a_minute) {
  for (std::int64_t second = 0; second <= 100; ++second) {
    report(std::chrono::seconds{second}, second / 5 * 150, 5000 + second * 10);
    if (second >= 30)
      BOOST_CHECK(trend.of(source).committed == 30.0 && trend.total().written == 10.0);
  }
  BOOST_CHECK(trend.total().time_to_catch_up(3000) == 150s);
  for (std::int64_t second = 101; second <= 130; ++second)
    report(std::chrono::seconds{second}, 3000, 5000 + second * 10);
  BOOST_CHECK(trend.of(source).committed == 0.0 && !trend.of(source).time_to_catch_up(3300));
}

BOOST_AUTO_TEST_CASE(a_first_commit_and_a_reset_backwards_are_no_rate) {
  report(0s, -1, 1000);
  report(1s, -1, 1010);
  BOOST_CHECK(trend.of(source).written == 10.0 && !trend.of(source).committed && !trend.total().written);
  report(2s, 900, 1020);
  BOOST_CHECK(!trend.of(source).committed);
  report(3s, 0, 1030);
  BOOST_CHECK(!trend.of(source).committed);
  report(100s, 970, 1030);
  BOOST_CHECK(trend.of(source).committed == 10.0);
}

BOOST_AUTO_TEST_SUITE_END()
