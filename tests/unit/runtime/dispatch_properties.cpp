// SPDX-License-Identifier: Apache-2.0
#include "support/noted_dispatcher.hpp"

#include <random>
#include <set>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

constexpr std::int64_t log_size = 60;

int replays = 0;

dispatch_rules random_rules(unsigned seed) {
  std::mt19937 random{seed};
  auto rules = small_rules();
  rules.budget = 300 + random() % 6000;
  rules.batch_size = 1 + random() % 5;
  rules.max_in_flight = 1 + random() % 3;
  rules.batch_wait = milliseconds{random() % 2 * 2000};
  rules.broadcast = random() % 3 == 0;
  rules.at_most_once = random() % 3 == 0;
  return rules;
}

/// Drives a dispatcher at random: fetches, replies in any order, failures, lost replies, deaths, commits, rebalances
/// and commands.
class dispatch_history : noted_dispatcher {
public:
  explicit dispatch_history(unsigned seed)
      : noted_dispatcher{random_rules(seed)}, random_{seed}, committed_(2 + seed % 4) {
    for (unsigned i = 0; i <= seed % 3; ++i)
      records.add_receiver(receivers_.emplace_back(receiver_id{++last_receiver_}));
    for (std::int32_t number = 0; number < std::ssize(committed_); ++number)
      reopen(number);
  }

  /// Faults come first. Once they end, every partition must finish.
  void run_with_faults() {
    for (int step = 0; step < 400; ++step)
      act(random_() % 16);
    records.apply_desired({}, limit_);
    paused_ = {};
    finish(0);
    BOOST_REQUIRE(records.bytes() == 0);
  }

  /// Partition 0's batches are never answered. The others must finish all the same.
  void run_with_blocked_partition() {
    is_first_blocked_ = true;
    if (rules.budget < 4000) // Its batches in flight would fill so small a budget.
      return;
    finish(1);
  }

private:
  void finish(std::int32_t first) {
    const auto is_finished = [&] {
      for (auto number = first; number < std::ssize(committed_); ++number)
        if (records.describe(partition(number)).state != partition_state::finished)
          return false;
      return true;
    };
    for (int step = 0; step < 20'000 && !is_finished(); ++step)
      act(random_() % 10);
    std::string states;
    for (std::int32_t number = 0; number < std::ssize(committed_); ++number) {
      const auto status = records.describe(partition(number));
      states.append(to_string(status.state)).append(" with " + std::to_string(status.bytes) + " bytes; ");
    }
    BOOST_REQUIRE_MESSAGE(is_finished(), states << "the budget is " << rules.budget);
  }

  void act(std::size_t choice) {
    const auto number = static_cast<std::int32_t>(random_() % committed_.size());
    now += 100ms;
    if (choice < 3 && !records.is_full())
      fetch(number, 1 + static_cast<std::int64_t>(random_() % rules.batch_size));
    else if (choice == 3 || choice == 4)
      commit(number);
    else if (choice == 12)
      reopen(number);
    else if (choice == 13)
      replace_receiver();
    else if (choice == 14)
      apply_desired(number);
    else if (choice == 15)
      replay(number);
    else if (choice > 4 && !sent.empty())
      answer(choice);
    const auto known = sent.size();
    records.step(now);
    for (auto i = known; i < sent.size(); ++i)
      check_sending(sent[i]);
    check_budget();
  }

  /// A rebalance: the partition starts again at its commit.
  void reopen(std::int32_t number) {
    records.open(partition(number), {committed_[static_cast<std::size_t>(number)]}, offset{log_size});
    records.note_end(partition(number), {log_size});
  }

  void apply_desired(std::int32_t number) {
    paused_.set(partition(random_() % 4 == 0 ? all_partitions : number), random_() % 2 == 0);
    limit_ = random_() % 2 == 0 ? nullptr : std::make_shared<rate_limit>(20.0);
    was_limited_ = was_limited_ || limit_;
    records.apply_desired(paused_, limit_);
  }

  void replay(std::int32_t number) {
    // Under at-most-once, a replay gives back what was reserved, which the checks would take for a fault.
    if (!rules.at_most_once && records.replay(partition(number), {static_cast<std::int64_t>(random_() % log_size)},
                                              {static_cast<std::int64_t>(random_() % log_size)}))
      ++replays;
    records.note_end(partition(number), {log_size});
  }

  /// The new receiver takes over the old one's place in the list.
  void replace_receiver() {
    auto& seat = receivers_[random_() % receivers_.size()];
    records.remove_receiver(seat, "died", now);
    std::erase_if(sent, [&](const sending& next) { return next.receiver == seat; });
    const auto known = sent.size();
    if (rules.broadcast) {
      records.step(now);
      BOOST_REQUIRE(sent.size() == known);
    }
    records.add_receiver(seat = receiver_id{++last_receiver_});
  }

  [[nodiscard]] std::size_t seat_of(receiver_id receiver) const {
    return rules.broadcast ? static_cast<std::size_t>(std::ranges::find(receivers_, receiver) - receivers_.begin()) : 0;
  }

  void answer(std::size_t choice) {
    const auto chosen = sent.begin() + static_cast<std::ptrdiff_t>(random_() % sent.size());
    const auto [receiver, number, batch] = *chosen;
    sent.erase(chosen);
    if (choice == 11 || (is_first_blocked_ && batch.source.partition == 0))
      return; // The promise is dropped.
    if (choice != 10)
      for (const auto next : offsets_of(batch))
        handled_.emplace(seat_of(receiver), batch.source.partition, next);
    records.answer(number, choice == 10 ? std::optional<std::string>{"no"} : std::nullopt, now);
  }

  void commit(std::int32_t number) {
    auto& committed = committed_[static_cast<std::size_t>(number)];
    const auto target = records.commit_target(partition(number), now);
    BOOST_REQUIRE(target.value >= committed);
    for (; committed < target.value; ++committed)
      for (const auto receiver : receivers_)
        BOOST_REQUIRE(rules.at_most_once || handled_.contains({seat_of(receiver), number, committed}));
    records.note_commit(partition(number), target);
  }

  void check_sending(const sending& next) {
    const auto number = next.batch.source.partition;
    BOOST_REQUIRE(!next.batch.ack_state->is_stale() && !paused_.is_paused(next.batch.source));
    BOOST_REQUIRE(records.find(next.batch.source)->in_flight() <= rules.max_in_flight);
    auto& [last_epoch, next_offset] = streams_[{seat_of(next.receiver), number}];
    BOOST_REQUIRE(next.batch.epoch >= last_epoch);
    BOOST_REQUIRE(next.batch.epoch > last_epoch || next.batch.records->first().value == next_offset);
    if (rules.at_most_once) {
      BOOST_REQUIRE(next.batch.records->first().value >= next_offset);
      BOOST_REQUIRE(next.batch.records->last().value < committed_[static_cast<std::size_t>(number)]);
    }
    last_epoch = next.batch.epoch;
    next_offset = next.batch.records->last().value + 1;
  }

  void check_budget() const {
    std::size_t total = 0;
    for (std::int32_t number = 0; number < std::ssize(committed_); ++number)
      total += records.find(partition(number))->bytes();
    BOOST_REQUIRE(total == records.bytes());
    // One fetch beyond it, and the fixed cost of each batch that a rate limit has cut off and sent.
    BOOST_REQUIRE(total < rules.budget + 1000 + (was_limited_ ? 256 * committed_.size() * rules.max_in_flight : 0));
  }

  std::mt19937 random_;
  std::vector<std::int64_t> committed_;
  std::vector<receiver_id> receivers_;
  std::uint64_t last_receiver_ = 0;
  bool is_first_blocked_ = false;
  bool was_limited_ = false;
  pause_rules paused_;
  std::shared_ptr<rate_limit> limit_;
  std::set<std::tuple<std::size_t, std::int32_t, std::int64_t>> handled_;
  std::map<std::pair<std::size_t, std::int32_t>, std::pair<epoch, std::int64_t>> streams_;
};

} // namespace

BOOST_AUTO_TEST_SUITE(dispatch_properties)

BOOST_AUTO_TEST_CASE(faults_never_break_order_commits_or_the_budget_and_never_deadlock) {
  for (unsigned seed = 0; seed < 500; ++seed)
    BOOST_TEST_CONTEXT("seed " << seed) {
      dispatch_history{seed}.run_with_faults();
    }
  BOOST_TEST(replays > 100);
}

BOOST_AUTO_TEST_CASE(a_blocked_partition_never_holds_up_the_others) {
  for (unsigned seed = 0; seed < 500; ++seed)
    BOOST_TEST_CONTEXT("seed " << seed) {
      dispatch_history{seed}.run_with_blocked_partition();
    }
}

BOOST_AUTO_TEST_SUITE_END()
