// SPDX-License-Identifier: Apache-2.0
// Real dispatchers and pools, under stops, rebalances, pauses and workers that come and go.
#include "pool_member.hpp"

#include <boost/test/unit_test.hpp>

namespace weir::test::pooled {

namespace {

class pool_history {
public:
  explicit pool_history(std::uint32_t seed, broken_promise broken = broken_promise::none) : world_{seed, broken} {
    for (auto& next : members_)
      next = std::make_unique<pool_member>(world_);
    for (std::int32_t partition = 0; partition < partition_count; ++partition)
      owner_of(partition).open(partition);
  }

  const pool_world& run() {
    constexpr int steps_with_faults = 2000;
    constexpr int max_steps = 200'000;
    const auto fault_gap = 10 + world_.below(300);
    for (int step = 0; !world_.is_all_committed() && world_.violation.empty(); ++step) {
      world_.now += milliseconds{1 + world_.below(20)};
      world_.require(step < max_steps, world_.blocked_key ? "a waiting key holds up others" : "the pool stalls");
      if (step < steps_with_faults && world_.one_in(fault_gap))
        disturb();
      else if (step >= steps_with_faults && step % 100 == 0)
        calm_down();
      for (auto& next : members_)
        next->step();
      hand_over();
      if (world_.one_in(50))
        members_.at(world_.below(2))->commit();
      if (world_.blocked_key && step % 50 == 0 && world_.are_others_handled())
        world_.blocked_key.reset();
    }
    return world_;
  }

private:
  pool_member& owner_of(std::int32_t partition) { return *members_.at(owners_[partition]); }

  void disturb() {
    const auto partition = static_cast<std::int32_t>(world_.below(partition_count));
    auto& member = *members_.at(world_.below(2));
    switch (world_.below(6)) {
      case 0:
      case 1: // A rebalance or a restart. The partition may come back to the same pool.
        draining_.insert(partition);
        owner_of(partition).begin_drain(partition);
        break;
      case 2:
        member.toggle_pause(partition);
        break;
      case 3:
        member.add_node();
        break;
      case 4:
        member.stop_node();
        break;
      default:
        if (world_.has_crashes)
          crash(owners_[partition]);
    }
  }

  void crash(std::size_t index) {
    members_.at(index) = std::make_unique<pool_member>(world_);
    for (const auto& [partition, owner] : owners_) {
      if (owner != index)
        continue;
      draining_.erase(partition);
      world_.note_crash(partition);
      members_.at(index)->open(partition);
    }
  }

  void calm_down() {
    for (auto& next : members_) {
      next->toggle_pause(all_partitions);
      next->add_node();
    }
  }

  void hand_over() {
    std::erase_if(draining_, [this](std::int32_t partition) {
      if (!owner_of(partition).try_release(partition))
        return false;
      owners_[partition] = world_.below(2);
      owner_of(partition).open(partition);
      return true;
    });
  }

  pool_world world_;
  std::array<std::unique_ptr<pool_member>, 2> members_;
  std::map<std::int32_t, std::size_t> owners_;
  std::set<std::int32_t> draining_;
};

bool is_noticed(broken_promise broken, std::string_view violation) {
  for (std::uint32_t seed = 0; seed < 200; ++seed)
    if (pool_history{seed, broken}.run().violation.starts_with(violation))
      return true;
  return false;
}

} // namespace

BOOST_AUTO_TEST_SUITE(pool_simulation)

BOOST_AUTO_TEST_CASE(each_record_is_handled_once_and_no_key_runs_twice_at_a_time_or_out_of_order) {
  std::map<std::string, int> seen{{"a commit has a done set", 0},
                                  {"a done set names a key", 0},
                                  {"fetching goes back", 0},
                                  {"fetching jumps ahead", 0}};
  const auto is_unseen = [](const auto& entry) { return entry.second == 0; };
  // A build with few histories goes on until the rarest event has happened.
  for (std::uint32_t seed = 0; seed < WEIR_HISTORIES / 10 || (seed < 1000 && std::ranges::any_of(seen, is_unseen));
       ++seed) {
    pool_history history{seed};
    const auto& world = history.run();
    BOOST_TEST(world.violation.empty(), "seed " << seed << ": " << world.violation);
    for (const auto& [event, count] : world.seen)
      seen[event] += count;
  }
  for (const auto& [event, count] : seen)
    BOOST_TEST(count > 0, "it never happens that " << event);
}

BOOST_AUTO_TEST_CASE(the_checks_notice_a_commit_without_its_done_set_and_a_release_before_the_drain) {
  BOOST_TEST(is_noticed(broken_promise::done_sets_are_dropped, "a record is repeated"));
  BOOST_TEST(is_noticed(broken_promise::drains_are_not_awaited, "a record is repeated"));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace weir::test::pooled
