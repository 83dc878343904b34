// SPDX-License-Identifier: Apache-2.0
// Real pollers and a real supervisor, against a model of Kafka. WEIR_SEED=N prints the steps of one history.
#include "history.hpp"

#include <boost/test/unit_test.hpp>

#include <cstdlib>

using namespace weir::test::simulated;

namespace {

constexpr std::uint32_t consumer_histories = WEIR_HISTORIES / 2;

/// Whether some history notices the broken promise in that way.
bool is_noticed(planted_bug broken_promise, std::string_view violation) {
  tally counts;
  for (std::uint32_t seed = 0; seed < 1000; ++seed)
    if (run_history(seed, counts, broken_promise).starts_with(violation))
      return true;
  return false;
}

} // namespace

BOOST_AUTO_TEST_SUITE(consumer_simulation)

BOOST_AUTO_TEST_CASE(no_record_is_lost_and_none_is_repeated_without_cause_in_any_history) {
  tally counts;
  if (const auto* only = std::getenv("WEIR_SEED")) { // NOLINT(concurrency-mt-unsafe): nothing changes the environment.
    BOOST_TEST(run_history(static_cast<std::uint32_t>(std::stoul(only)), counts, planted_bug::none, true) == "");
    return;
  }
  for (std::uint32_t seed = 0; seed < consumer_histories; ++seed) {
    const auto violation = run_history(seed, counts);
    BOOST_TEST(violation.empty(), "seed " << seed << ": " << violation);
  }
  for (const auto* event :
       {"a commit lands, and its reply is lost", "a commit times out, and lands later", "another client commits",
        "commits expire under a consumer", "commits expire while no consumer runs", "a reader finds its topic replaced",
        "a reader is told where the log diverges", "a reader is past the end of the log",
        "retention overtakes a reader", "a partition is handed over cleanly", "the supervisor starts a poller again",
        "a consumer crashes"})
    BOOST_TEST(counts[event] > 0U, "it never happens that " << event);
}

BOOST_AUTO_TEST_CASE(the_checks_notice_each_broken_promise_of_kafka_or_the_receiver) {
  BOOST_TEST(is_noticed(planted_bug::commits_are_not_fenced, "a member commits what it does not own"));
  BOOST_TEST(is_noticed(planted_bug::confirmed_commits_are_dropped, "what is done is said to be committed"));
  BOOST_TEST(is_noticed(planted_bug::commits_are_stored_too_high, "a commit passes a record that is not done"));
  BOOST_TEST(is_noticed(planted_bug::foreign_commits_are_overwritten, "a commit passes a record that is not done"));
  BOOST_TEST(is_noticed(planted_bug::receiver_acknowledges_unread, "a record is lost"));
}

BOOST_AUTO_TEST_SUITE_END()
