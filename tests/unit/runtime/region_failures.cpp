// SPDX-License-Identifier: Apache-2.0
// Which records a region stops retrying, and how it deals with late drains.
#include "support/checks.hpp"

#include <weir/runtime/region/batch_limit.hpp>
#include <weir/runtime/region/retry_tracker.hpp>

#include <random>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

BOOST_AUTO_TEST_SUITE(region_failures)

BOOST_AUTO_TEST_CASE(only_its_own_failures_exhaust_the_attempts_of_a_record) {
  const topic_partition source{"t", 0};
  const auto records = std::make_shared<record_block>();
  for (std::int64_t at = 0; at < 4; ++at)
    records->append({{at}, -1, "key", "value", {}});
  const packed_batch batch{source, {}, 0, records, {}};
  for (std::uint32_t seed = 0; seed < 200; ++seed) {
    std::mt19937 random{seed};
    const region_rules rules{
        .name = "r", .max_resets = 5, .max_attempts = seed % 2 == 0 ? 3 : 0, .dead_letters_rejected = true};
    const auto limit = seed % 2 == 0 ? 3 : 6;
    retry_tracker retries{rules};
    std::map<offset, int> exact_failures;
    for (int step = 0; step < 30; ++step) {
      const offset at{static_cast<std::int64_t>(random() % 4)};
      const bool is_exact = random() % 8 > 0;
      if (!retries.note({{errc::actor_failed, "no"}, failure_class::task, record_place{source, at}, is_exact})) {
        BOOST_TEST(!is_exact, "seed " << seed);
        break;
      }
      exact_failures[at] += is_exact ? 1 : 0;
      const auto exhausted = retries.exhausted(batch);
      for (const auto& [place, count] : exact_failures)
        BOOST_REQUIRE_MESSAGE((std::ranges::count(exhausted, place, &record_failure::at) > 0) == (count >= limit),
                              "seed " << seed);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_backoff_doubles_only_until_the_record_that_failed_has_passed) {
  const region_rules rules{.name = "r", .backoff = 100ms, .max_resets = 10};
  retry_tracker retries{rules};
  const auto fail_at = [&retries](std::int32_t partition, std::int64_t at) {
    const record_place place{{"t", partition}, {at}};
    return must(retries.note({{errc::actor_failed, "no"}, failure_class::task, place, true})).count();
  };
  CHECK_SAME((offsets{fail_at(0, 5), fail_at(0, 5), fail_at(1, 9), fail_at(1, 20)}), (offsets{100, 200, 400, 100}));
  retries.note_handled({{"t", 1}, {19}});
  BOOST_TEST(fail_at(2, 3) == 200);
  retries.note_handled({{"t", 2}, {3}});
  BOOST_TEST(fail_at(3, 0) == 100);
}

BOOST_AUTO_TEST_CASE(batches_shrink_after_a_late_drain_and_grow_only_to_what_was_seen_to_fit) {
  batch_limit limit{4s, 16};
  BOOST_TEST(!limit.grow(8000, 1ms));
  BOOST_TEST((limit.shrink(500) && limit.records() == 62U));
  BOOST_TEST(!limit.grow(992, 3s));
  BOOST_TEST((limit.grow(800, 1s) && limit.records() == 100U));
  BOOST_TEST(!limit.grow(800, 1s));
  BOOST_TEST((limit.shrink(7) && limit.records() == 1U));
  BOOST_TEST(!limit.shrink(1));
}

BOOST_AUTO_TEST_SUITE_END()
