// SPDX-License-Identifier: Apache-2.0
#include "reader.hpp"

#include <random>

using namespace weir;
using namespace weir::test;
using namespace weir::test::scripted;

BOOST_AUTO_TEST_SUITE(histories)

namespace {

/// Changes a reader and its cluster at random, in ways that lose no record.
class history {
public:
  explicit history(std::uint32_t seed) : random_{seed} {
    if (seed % 2 == 0)
      r_.use_little_memory();
    r_.limits.batch_size = 1 + random_() % 20;
    r_.options.properties["max.partition.fetch.bytes"] = std::to_string(200 + pick(80'000));
    r_.options.properties["fetch.wait.max.ms"] = r_.options.properties["fetch.error.backoff.ms"] = "2";
    r_.kafka.with([&](cluster_state& state) {
      state.caps[api::fetch] = static_cast<std::int16_t>(10 + pick(7));
      state.caps[api::metadata] = static_cast<std::int16_t>(7 + pick(7));
    });
    r_.kafka.on(api::fetch, [faults = std::mt19937{seed}](exchange& next) mutable {
      const auto fault = faults() % 30;
      if (fault == 0)
        next.drop();
      else if (fault == 1)
        next.answer.throttle_ms = 3;
      else if (fault == 2)
        next.answer.partitions.at(0).fail(faults() % 2 == 0 ? code::no_leader : std::int16_t{-1});
    });
    for (const auto& source : sources_)
      r_.start(source);
  }

  void step() {
    const auto& source = sources_.at(static_cast<std::size_t>(pick(3)));
    auto& run = r_.seen[source];
    const auto choice = pick(100);
    if (choice < 30) {
      write(source);
    } else if (choice < 50 && !run.is_running) {
      r_.start(source);
    } else if (choice < 35) {
      r_.pause(source);
    } else if (choice < 38) {
      r_.stop(source);
    } else if (choice < 40) { // A failed batch makes the poller go back.
      r_.stop(source);
      const auto from = std::max<std::int64_t>(run.position - pick(30), 0);
      std::erase_if(run.records, [from](std::int64_t at) { return at >= from; });
      r_.start(source, from);
    } else if (choice < 70) {
      run.credit = pick(3) == 0 ? SIZE_MAX : static_cast<std::size_t>(pick(4));
    } else if (choice < 73) {
      r_.elect(source, 1 + pick(2));
    } else if (choice < 74) {
      r_.kafka.drop_connections();
    } else if (choice < 80) {
      r_.held = pick(4) == 0 ? r_.limits.budget : 0;
    } else {
      r_.await_wakeup();
    }
    r_.take();
  }

  void check() {
    r_.held = 0;
    for (const auto& source : sources_) {
      auto& run = r_.seen[source];
      run.credit = SIZE_MAX;
      if (!run.is_running)
        r_.start(source);
      const auto end = r_.kafka.with([&](cluster_state& state) { return state.log(source).end(); });
      TAKE_UNTIL(r_, run.position == end);
      CHECK_SAME(run.records, committed_[source]);
      BOOST_TEST(run.count(outcome::trouble) == run.problems.size());
    }
  }

private:
  std::int32_t pick(std::uint32_t count) { return static_cast<std::int32_t>(random_() % count); }

  void write(const topic_partition& source) {
    r_.kafka.with([&](cluster_state& state) {
      auto& log = state.log(source);
      const auto from = log.end();
      const auto kind = pick(5);
      log.append({1 + pick(3), 1 + pick(12), static_cast<std::size_t>(pick(2000)), kind < 2 ? 7 : -1});
      if (kind == 0) {
        log.abort(7);
        return;
      }
      committed_[source] = std::move(committed_[source]) + range(from, log.end());
      if (kind == 1)
        log.commit(7);
    });
  }

  std::mt19937 random_;
  reader r_;
  std::array<topic_partition, 3> sources_{r_.first, r_.second, r_.other};
  std::map<topic_partition, offsets> committed_;
};

} // namespace

BOOST_AUTO_TEST_CASE(every_record_arrives_once_and_in_order_whatever_happens) {
  for (std::uint32_t seed = 1; seed <= 6; ++seed) {
    BOOST_TEST_CONTEXT("seed " << seed) {
      history run{seed};
      for (int step = 0; step < 500; ++step)
        run.step();
      run.check();
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
