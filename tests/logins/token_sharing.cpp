// SPDX-License-Identifier: Apache-2.0
#include "login_fixture.hpp"

#include <weir/runtime/kafka/token_cache.hpp>

using namespace weir;
using namespace weir::test;

namespace {

/// A cache on a clock that the test sets. Its source gives tokens for an hour, named by their number.
struct cache_fixture {
  expected<oauth_token> issue(const std::stop_token& stop) {
    const auto number = ++asked;
    eventually([&] { return !hangs || stop.stop_requested(); });
    if (hangs || failures-- > 0)
      return fail(failure, "it is down");
    return oauth_token{std::to_string(number), timestamp{now.load() + 1h}};
  }

  std::string token_at(std::chrono::seconds time) {
    now = time;
    return must(cache.get({})).value;
  }

  std::atomic<std::chrono::seconds> now{0s};
  std::atomic<int> asked = 0;
  std::atomic<int> failures = 0;
  std::atomic<bool> hangs = false;
  errc failure = errc::login_failed;
  log_capture log;
  detail::kafka::token_cache cache{[this](const std::stop_token& stop) { return issue(stop); }, true,
                                   detail::logger{log.logger()}, [this] { return timestamp{now.load()}; }};
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(token_sharing, cache_fixture)

BOOST_AUTO_TEST_CASE(a_token_serves_for_half_its_life_and_longer_while_its_server_is_down) {
  BOOST_TEST(token_at(0s) == "1");
  BOOST_TEST(token_at(1799s) == "1");
  failures = 2;
  BOOST_TEST(token_at(1800s) == "1");
  BOOST_TEST(token_at(1801s) == "1");
  BOOST_TEST(asked == 2);
  BOOST_TEST(log.has("the last one is used while it lasts: it is down"));
  now = 3595s;
  BOOST_TEST(fails_with(cache.get({}), errc::login_failed, "it is down"));
  BOOST_TEST(token_at(3595s) == "4");
}

BOOST_AUTO_TEST_CASE(a_passing_fault_gets_three_more_tries) {
  failure = errc::unreachable;
  failures = 5;
  BOOST_TEST(fails_with(cache.get({}), errc::unreachable, "it is down"));
  BOOST_TEST(asked == 4);
  BOOST_TEST(token_at(0s) == "6");
}

BOOST_AUTO_TEST_CASE(a_server_that_hangs_holds_up_neither_a_client_with_a_token_nor_one_that_closes) {
  BOOST_TEST(token_at(0s) == "1");
  now = 1800s;
  hangs = true;
  const std::jthread asking{[this](const std::stop_token& stop) { std::ignore = cache.get(stop); }};
  AWAIT(asked == 2);
  BOOST_TEST(token_at(1800s) == "1");
  now = 3600s;
  std::stop_source closing; // NOLINT(misc-const-correctness): only libstdc++ lets a constant one stop.
  closing.request_stop();
  BOOST_TEST(fails_with(cache.get(closing.get_token()), errc::stopped, "closing"));
  BOOST_TEST(asked == 2);
}

BOOST_AUTO_TEST_SUITE_END()
