// SPDX-License-Identifier: Apache-2.0
#include "support/blocks.hpp"
#include "support/checks.hpp"

#include <weir/config/detail/codec_setup.hpp>
#include <weir/runtime/dispatch/partition_queue.hpp>

#include <random>

namespace weir::test {
namespace {

/// A record's value names its schema, and the setup's properties are the schemas that are known.
expected<void> is_schema_known(std::string_view bytes, const codec_context& context) {
  if (context.setup->properties.contains(std::string{bytes}))
    return {};
  return fail(errc::try_later, bytes.back() % 2 == 0 ? "" : "unknown");
}

/// Fetches, trims, sends and acknowledges at random, while the schemas become known one by one.
class hold_history {
public:
  static constexpr std::int64_t end = 200;

  explicit hold_history(unsigned seed) : random_{seed} {
    rules_.at_most_once = seed % 2 == 0;
    rules_.policy.codecs = std::make_shared<detail::codec_setup>();
    rules_.look_aheads = {{detail::codec_use::reads, false, nullptr, is_schema_known}};
  }

  offsets run() {
    detail::partition_queue queue{{"orders", 0}, offset{0}, offset{end}, rules_};
    for (int step = 0; step < 100'000 && !queue.is_finished(); ++step, now_ += 30ms) {
      if (random_() % 3 == 0)
        fetch(queue);
      if (random_() % 20 == 0)
        queue.trim(random_() % 2);
      if (random_() % 10 == 0)
        rules_.policy.codecs->properties[std::to_string(known_++)] = {};
      queue.look_ahead(now_);
      const auto commit = rules_.at_most_once ? queue.reserve(now_, true) : queue.done();
      BOOST_REQUIRE_LE(commit.value, first_unknown());
      queue.clear_to(commit);
      if (queue.ready_at(true) <= now_ && !queue.awaits_commit())
        deliver(queue);
    }
    return delivered_;
  }

private:
  static constexpr std::int64_t records_per_schema = 7;

  [[nodiscard]] std::int64_t first_unknown() const { return known_ * records_per_schema; }

  void fetch(detail::partition_queue& queue) {
    detail::record_block block;
    const auto until = queue.position() + static_cast<std::int64_t>(1 + random_() % 12);
    for (auto at = queue.position(); at < until; at = at + 1)
      block.append({at, 0, std::nullopt, std::to_string(at.value / records_per_schema), {}});
    queue.accept(std::move(block), until, now_);
  }

  void deliver(detail::partition_queue& queue) {
    const auto batch = queue.send(1);
    BOOST_REQUIRE_LT(batch.records->last().value, first_unknown());
    batch.records->for_each([this](const detail::raw_record& next) { delivered_.push_back(next.offset.value); });
    queue.acknowledge(batch.epoch, batch.sequence, now_);
  }

  std::minstd_rand random_;
  detail::dispatch_rules rules_ = small_rules();
  detail::instant now_;
  std::int64_t known_ = 0;
  offsets delivered_;
};

BOOST_AUTO_TEST_SUITE(holds)

BOOST_AUTO_TEST_CASE(no_record_is_sent_or_committed_before_its_schema_is_known_and_each_is_sent_once) {
  for (unsigned seed = 1; seed <= 60; ++seed)
    BOOST_TEST_CONTEXT("seed " << seed) {
      BOOST_CHECK(hold_history{seed}.run() == range(0, hold_history::end));
    }
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace
} // namespace weir::test
