// SPDX-License-Identifier: Apache-2.0

#include "support/checks.hpp"

#include <weir/runtime/metrics/health_judge.hpp>

using namespace weir;
using namespace weir::test;

namespace {

consumer_status reading_with(const std::vector<partition_state>& states) {
  consumer_status status{"g", {}, {}, consumer_state::reading};
  for (const auto state : states)
    status.partitions.push_back({{"t", static_cast<std::int32_t>(status.partitions.size())}, state, "why"});
  return status;
}

constexpr std::chrono::steady_clock::time_point dawn{1h};

} // namespace

BOOST_AUTO_TEST_SUITE(health_judging)

BOOST_AUTO_TEST_CASE(no_kind_of_waiting_fails_liveness_and_backpressure_fails_neither_probe) {
  using enum partition_state;
  for (const auto& [states, wanted, is_ready] :
       std::vector<std::tuple<std::vector<partition_state>, std::string, bool>>{
           {{caught_up, finished}, "idle", true},
           {{caught_up, flowing}, "working", true},
           {{flowing, waiting_for_receiver}, "held back", true},
           {{waiting_for_budget, paused, rate_limited, retrying}, "held back", true},
           {{flowing, waiting_for_broker}, "working", true},
           {{caught_up, waiting_for_broker}, "waiting for brokers", false},
           {{starting}, "starting", false}}) {
    detail::health_judge judge{1min};
    judge.judge(reading_with(states), dawn);
    const auto found = judge.judge(reading_with(states), dawn + 24h);
    BOOST_TEST(to_string(found.state) == wanted);
    BOOST_CHECK(found.is_live() && found.is_ready() == is_ready);
  }
}

BOOST_AUTO_TEST_CASE(a_stall_is_stuck_only_if_it_lasts_at_one_offset) {
  detail::health_judge judge{1min};
  auto status = reading_with({partition_state::flowing, partition_state::retrying});
  status.partitions[1].is_stalled = true;
  judge.judge(status, dawn);
  status.partitions[1].done = {5};
  BOOST_TEST(judge.judge(status, dawn + 60s).is_live());
  BOOST_TEST(judge.judge(status, dawn + 119s).is_live());
  const auto found = judge.judge(status, dawn + 120s);
  BOOST_CHECK(!found.is_live() && !found.is_ready());
  BOOST_TEST(found.detail == "no progress for 1m in t[1]: retrying: why");
  status.partitions[1].is_stalled = false;
  BOOST_TEST(judge.judge(status, dawn + 121s).is_ready());
}

BOOST_AUTO_TEST_CASE(a_silent_poller_is_stuck_after_the_same_time) {
  detail::health_judge judge{1min};
  judge.judge(reading_with({partition_state::flowing}), dawn);
  BOOST_TEST(judge.judge_silence(dawn + 1s).is_ready());
  BOOST_TEST(!judge.judge_silence(dawn + 61s).is_live());
  judge.judge(reading_with({partition_state::flowing}), dawn + 62s);
  BOOST_TEST(judge.judge_silence(dawn + 63s).is_live());
}

BOOST_AUTO_TEST_SUITE_END()
