// SPDX-License-Identifier: Apache-2.0
#include "support/blocks.hpp"

#include <weir/runtime/dispatch/partition_queue.hpp>

#include <random>
#include <set>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

struct one_queue {
  settlement acknowledge(const packed_batch& batch) { return records.acknowledge(batch.epoch, batch.sequence, now); }
  settlement refuse(const packed_batch& batch) { return records.fail(batch.epoch, batch.sequence, "no", now); }

  dispatch_rules rules = small_rules();
  partition_queue records{{"t", 0}, {0}, offset{1000}, rules};
  instant now{1h};
};

/// Drives a queue at random, beside a model that knows which records have been handled.
class queue_history : one_queue {
public:
  explicit queue_history(unsigned seed) : random_{seed} {
    rules.batch_size = 1 + random_() % 4;
    rules.batch_wait = milliseconds{random_() % 2};
    for (std::int64_t next = 0; next < 120; ++next)
      if (random_() % 3 != 0)
        log_.insert(next);
    unhandled_ = log_;
  }

  void run() {
    for (int step = 0; step < 300; ++step)
      act(random_() % 10);
    for (int step = 0; step < 3000 && records.done() < offset{120}; ++step)
      act(random_() % 7);
    BOOST_REQUIRE(records.done() == offset{120} && unhandled_.empty() && records.bytes() == 0);
    BOOST_REQUIRE(acknowledged_ == log_.size());
  }

private:
  void act(std::size_t choice) {
    now += 1h;
    const auto before = records.done();
    if (choice < 2)
      fetch();
    else if (choice < 4)
      send();
    else if (choice == 9)
      records.trim(random_() % 1000);
    else if (!open_.empty())
      answer(choice);
    BOOST_REQUIRE(records.done() >= before);
    BOOST_REQUIRE(unhandled_.empty() || records.done().value <= *unhandled_.begin());
  }

  /// A fetch may repeat records from before the position.
  void fetch() {
    const auto from = records.position().value - static_cast<std::int64_t>(random_() % 3);
    const auto next = std::min<std::int64_t>(from + static_cast<std::int64_t>(random_() % 9), 120);
    records.accept(block_of({log_.lower_bound(from), log_.lower_bound(next)}), {next}, now);
  }

  void send() {
    if (records.ready_at(false) > now)
      return;
    const auto batch = open_.emplace_back(records.send(1));
    BOOST_REQUIRE(batch.epoch >= epoch_ && batch.records->size() <= rules.batch_size);
    if (std::exchange(epoch_, batch.epoch) != batch.epoch) {
      expected_ = log_.lower_bound(records.done().value);
      sequence_ = 0;
    }
    BOOST_REQUIRE(batch.sequence == sequence_++);
    for (const auto next : offsets_of(batch)) {
      BOOST_REQUIRE(expected_ != log_.end() && next == *expected_);
      ++expected_;
    }
  }

  void answer(std::size_t choice) {
    std::swap(open_[random_() % open_.size()], open_.back());
    const auto batch = open_.back();
    open_.pop_back();
    if (choice == 7) {
      acknowledged_ += refuse(batch).acknowledged;
      return;
    }
    if (choice == 8)
      batch.ack_state->note(
          {batch.records->first() + static_cast<std::int64_t>(random_() % 8), failure_cause::deferred, {}});
    for (const auto next : offsets_of(batch))
      if (offset{next} < batch.ack_state->limit() && !batch.ack_state->is_stale())
        unhandled_.erase(next);
    acknowledged_ += acknowledge(batch).acknowledged;
  }

  std::mt19937 random_;
  std::set<std::int64_t> log_;
  std::set<std::int64_t> unhandled_;
  std::set<std::int64_t>::const_iterator expected_;
  std::vector<packed_batch> open_;
  epoch epoch_{};
  std::uint64_t sequence_ = 0;
  std::size_t acknowledged_ = 0;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(partition_queues, one_queue)

BOOST_AUTO_TEST_CASE(only_handled_records_are_ever_done_and_all_are_in_the_end) {
  for (unsigned seed = 0; seed < 1000; ++seed)
    BOOST_TEST_CONTEXT("seed " << seed) {
      queue_history{seed}.run();
    }
}

BOOST_AUTO_TEST_CASE(with_nothing_held_the_position_is_done) {
  records.accept(block_of({0, 2}), {4}, now);
  BOOST_TEST(records.done() == offset{0});
  acknowledge(records.send(1));
  BOOST_TEST(records.done() == offset{4});
  records.accept({}, {9}, now);
  BOOST_TEST(records.done() == offset{9});
}

BOOST_AUTO_TEST_CASE(the_backoff_doubles_until_there_is_progress) {
  records.accept(block_of(range(0, 4)), {4}, now);
  for (const auto wait : {100ms, 200ms, 400ms}) {
    refuse(records.send(1));
    BOOST_CHECK(records.ready_at(false) == now + wait);
  }
  acknowledge(records.send(1));
  refuse(records.send(1));
  BOOST_CHECK(records.ready_at(false) == now + 100ms);
}

BOOST_AUTO_TEST_CASE(a_batch_waits_to_fill_but_no_longer_than_the_longest_wait) {
  rules.batch_wait = 50ms;
  records.accept(block_of({0}), {1}, now);
  BOOST_CHECK(records.ready_at(false) == now + 50ms && records.ready_at(true) == now);
  records.accept(block_of({1, 2}), {3}, now + 10ms);
  BOOST_CHECK(records.ready_at(false) == now);
  CHECK_SAME(offsets_of(records.send(1)), (offsets{0, 1}));
  BOOST_CHECK(records.ready_at(false) == now + 60ms);
}

BOOST_AUTO_TEST_CASE(records_past_the_stop_are_ignored) {
  records.accept(block_of({999, 1000}), {1001}, now);
  const auto batch = records.send(1);
  CHECK_SAME(offsets_of(batch), offsets{999});
  acknowledge(batch);
  BOOST_TEST(records.is_finished());
  BOOST_TEST(records.done() == offset{1000});
}

BOOST_AUTO_TEST_CASE(a_record_failure_in_a_batch_that_was_answered_does_not_stall_or_skip) {
  records.accept(block_of({0}), {1}, now);
  const auto first = records.send(1);
  acknowledge(first);
  first.ack_state->note({{0}, failure_cause::deferred, {}});
  records.accept(block_of({1}), {2}, now);
  BOOST_REQUIRE(records.ready_at(false) <= now);
  acknowledge(records.send(1));
  BOOST_TEST(records.done() == offset{1});
  BOOST_TEST(records.send(1).ack_state->limit() > offset{1});
}

BOOST_AUTO_TEST_SUITE_END()
