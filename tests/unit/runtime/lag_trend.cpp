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

BOOST_AUTO_TEST_CASE(a_group_has_caught_up_when_its_last_partition_has) {
  using state = detail::partition_report;
  // Partition 0 takes 4 s. Partition 1 has begun at 0, ten seconds before.
  const auto time_with = [](offset first_end, const state& last) {
    detail::lag_trend both;
    detail::group_report next{{}, {}, detail::instant{0s}};
    next.partitions[{"orders", 0}] = {.commit = {0}, .end = {1400}};
    next.partitions[{"orders", 1}] = {.commit = {0}, .end = first_end};
    both.add(next);
    BOOST_CHECK(!both.time_to_catch_up(next));
    next.taken += 10s;
    next.partitions[{"orders", 0}].commit = {1000};
    next.partitions[{"orders", 1}] = last;
    both.add(next);
    return both.time_to_catch_up(next);
  };
  BOOST_CHECK(time_with({600}, {.commit = {100}, .end = {600}}) == 50s);
  BOOST_CHECK(time_with({600}, {.commit = {0}, .end = {600}}) == detail::lag_trend::never);
  BOOST_CHECK(time_with({600}, {.commit = {100}, .end = {800}}) == detail::lag_trend::never);
  BOOST_CHECK(time_with({5}, {.commit = {100}, .end = {106}}) == 4s); // It keeps up.
  state marker{.commit = {0}, .end = {1}};
  marker.oldest.kind = detail::oldest_record::outcome::no_records;
  BOOST_CHECK(time_with({1}, marker) == 4s);
  BOOST_CHECK(!time_with({600}, {.commit = {0}, .problem = error{errc::try_later, "no leader"}}));
}

BOOST_AUTO_TEST_SUITE_END()
