// SPDX-License-Identifier: Apache-2.0
// How a pool tells bad records from outages and sick nodes, in virtual time and with the default options.
#include "support/blocks.hpp"

#include <weir/runtime/pool/scheduler.hpp>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

/// A pool whose nodes have four workers each, and answer after 10 ms.
class timed_pool : private pool_effects {
public:
  void add_nodes(std::uint64_t count) {
    for (std::uint64_t node = 1; node <= count; ++node)
      pool_.add_node(node_id{node}, "node", 4, true);
  }

  /// Each record has a key of its own.
  void add_records(std::int64_t count) {
    const auto records = std::make_shared<record_block>();
    for (const auto end = added_ + count; added_ < end; ++added_)
      records->append({{added_}, -1, std::to_string(added_), "v", {}});
    pool_.admit(++batches_, {{"t", 0}, {}, 0, records, state_}, now_);
  }

  void pass(std::chrono::milliseconds span) {
    for (const auto until = now_ + span; now_ < until; now_ += 10ms) {
      for (const auto& [node, work] : std::exchange(held_, {}))
        answer(node, work);
      pool_.step(now_);
      for (const auto& next : acks_->take_progress(true).left_out)
        dead_letters.push_back(next.at.value);
    }
  }

  std::function<bool(node_id, std::int64_t)> fails;
  std::map<std::int64_t, int> calls;
  std::int64_t done = 0;
  offsets dead_letters;

private:
  void answer(node_id node, const work_request& work) {
    const sub_batch_handler handler = [&](const packed_batch& part, const attempt_source& /*begin*/) {
      const auto at = part.records->first();
      ++calls[at.value];
      if (fails(node, at.value))
        part.ack_state->note({at, failure_cause::failed, "refused"});
      else
        ++done;
      return record_block{};
    };
    pool_.receive(node, {{handle_work_request(work, handler, [] { return true; })}}, now_);
  }

  void log(severity /*level*/, const std::string& /*line*/) override {}
  void evict(node_id /*node*/, const std::string& reason) override { BOOST_FAIL(reason); }
  void replace_worker(std::uint64_t /*request*/, const std::string& reason) override { BOOST_FAIL(reason); }
  void finish(std::uint64_t /*id*/, packed_batch /*derived*/) override {}

  void send(node_id node, work_order order) override {
    for (auto& work : order.requests)
      held_.emplace_back(node, std::move(work));
  }

  scheduler pool_{{}, false, *this};
  std::shared_ptr<record_acks> acks_ = std::make_shared<record_acks>(pool_orders{.retry = retry_rules::of({})});
  std::shared_ptr<ack_state> state_ = std::make_shared<ack_state>(
      ack_state::policy{.dead_letters_rejected = true, .max_attempts = 5}, std::vector<record_failure>{}, acks_);
  instant now_{1h};
  std::vector<std::pair<node_id, work_request>> held_;
  std::int64_t added_ = 0;
  std::uint64_t batches_ = 0;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(pool_outages, timed_pool)

BOOST_AUTO_TEST_CASE(an_outage_with_a_record_every_five_seconds_makes_no_dead_letter) {
  for (const std::uint64_t nodes : {1U, 2U, 4U}) {
    timed_pool pool;
    pool.add_nodes(nodes);
    for (std::int64_t count = 0; count < 30; ++count) {
      pool.fails = [count](node_id, std::int64_t) { return count >= 3 && count < 27; };
      pool.add_records(1);
      pool.pass(5s);
    }
    BOOST_TEST((pool.done == 30 && pool.dead_letters.empty()), nodes << " nodes have done " << pool.done);
  }
}

BOOST_AUTO_TEST_CASE(a_bad_record_has_its_attempts_and_no_more_whether_others_come_or_not) {
  add_nodes(2);
  fails = [](node_id, std::int64_t at) { return at == 50 || at == 100; };
  add_records(100);
  pass(3s);
  CHECK_SAME(dead_letters, offsets{50});
  add_records(1);
  pass(11s);
  CHECK_SAME(dead_letters, (offsets{50, 100}));
  BOOST_TEST((calls[50] == 5 && calls[100] == 5));
}

BOOST_AUTO_TEST_CASE(sound_records_between_two_runs_of_bad_ones_are_found) {
  add_nodes(1);
  fails = [](node_id, std::int64_t at) { return at < 60 || at >= 460; };
  add_records(520);
  pass(5s);
  BOOST_TEST(done == 400);
}

BOOST_AUTO_TEST_CASE(a_downstream_that_fails_nineteen_calls_in_twenty_makes_no_dead_letter) {
  add_nodes(1);
  std::minstd_rand random{1}; // NOLINT(bugprone-random-generator-seed): the test is seeded.
  fails = [&random](node_id, std::int64_t) { return random() % 20 != 0; };
  add_records(500);
  pass(120s);
  BOOST_TEST((done > 0 && dead_letters.empty()));
}

BOOST_AUTO_TEST_CASE(a_rare_record_finds_the_one_sound_node_of_three) {
  add_nodes(3);
  fails = [](node_id node, std::int64_t) { return node != node_id{2}; };
  for (std::int64_t count = 1; count <= 20; ++count) {
    add_records(1);
    pass(1s);
    BOOST_REQUIRE(done == count);
  }
}

BOOST_AUTO_TEST_SUITE_END()
