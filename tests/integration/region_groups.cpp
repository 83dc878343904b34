// SPDX-License-Identifier: Apache-2.0
// Regions in a group that grows and shrinks, and whose members are killed and frozen.
#include "store/stores.hpp"
#include "support/totals_fixture.hpp"

#include <weir/runtime/store/transaction.hpp>

#include <csignal>
#include <deque>

using namespace weir;
using namespace weir::test;

namespace {

struct region_group : totals_fixture {
  void kill_and_freeze_under_load() {
    std::optional<process> first{totals_command()};
    {
      const steady_feed load{*this};
      await_progress();
      std::optional<process> second{totals_command()};
      AWAIT(contains(second->errors(), "assigned"));
      await_progress();
      first.emplace(totals_command()); // This kills the one before it.
      await_progress();
      AWAIT(contains(first->errors(), "assigned"));
      await_progress();
      freeze(*second);
      await_progress();
      second->signal(SIGCONT);
      AWAIT(contains(second->errors(), "the region resets"));
      await_progress();
      second->signal(SIGTERM);
      second->finish();
      await_progress();
    }
    check_exact();
  }

  /// A member that is frozen inside an SQLite transaction would keep all others out of the file.
  void freeze(const process& victim) const {
    const auto open_briefly = [this] {
      return detail::open_database(settings.store, 300ms).and_then([](auto db) {
        return detail::sql::transact(*db, detail::sql::access::writes, [] {});
      });
    };
    for (victim.signal(SIGSTOP); !holds_for(50ms, [&] { return open_briefly().has_value(); }); victim.signal(SIGSTOP)) {
      victim.signal(SIGCONT);
      await_progress();
    }
  }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(region_groups, region_group)

BOOST_AUTO_TEST_CASE(state_follows_its_partition_and_a_clean_rebalance_replays_nothing) {
  for (const bool is_transactional : {false, true}) { // The second run has a transaction open.
    region_group own;
    own.output = is_transactional ? own.kafka.create_topic(2) : "";
    own.settings.checkpoint_period = 30s;
    std::atomic<std::int64_t> handled = 0;
    const auto counting = [&handled](const amount& next, std::int64_t& total, amounts& out) {
      add_up(next, total, out);
      ++handled;
    };
    std::optional<steady_feed> load{own};
    const auto first = must(own.try_totals(counting));
    AWAIT(handled > 0);
    const auto second = must(own.try_totals(counting));
    AWAIT(second.status().counters.acknowledged > 0 && open_partitions(first).size() == 2);
    must(first.stop());
    load.reset();
    AWAIT(is_done_at(second, offsets(4, own.fed / 4)));
    must(second.stop());
    own.check_exact();
    BOOST_TEST(handled.load() == own.fed.load());
  }
}

BOOST_AUTO_TEST_CASE(resets_amid_assignments_and_revokes_seek_the_owned_partitions) {
  const auto first = spawn_totals();
  std::ignore = first.apply(reset_request{}); // Its assignment is still to come.
  {
    const steady_feed load{*this};
    for (int round = 0; round < 3; ++round) {
      const auto second = spawn_totals();
      AWAIT((std::ignore = first.apply(reset_request{}), open_partitions(second).size() == 2));
      must(second.apply(reset_request{}));
      second.request_stop();
      AWAIT((std::ignore = first.apply(reset_request{}), first.status().partitions.size() == 4));
      must(second.wait());
    }
  }
  check_exact();
  BOOST_TEST(first.status().counters.resets >= 3U);
}

BOOST_AUTO_TEST_CASE(with_explicit_partitions_a_second_process_fences_the_first_which_stops) {
  options.partitions = {0, 1, 2, 3};
  feed(40);
  const auto first = spawn_totals();
  check_exact();
  const auto second = spawn_totals();
  BOOST_TEST(fails_with(first.wait(), errc::fenced, "only one process at a time"));
  feed(40);
  check_exact();
}

BOOST_AUTO_TEST_CASE(totals_are_exact_on_sqlite_when_processes_join_leave_die_and_freeze) {
  kill_and_freeze_under_load();
}

BOOST_AUTO_TEST_CASE(totals_and_their_output_are_exact_on_postgres_too) {
  settings.store = file_or_postgres(in_postgres{}.url);
  output = kafka.create_topic(3);
  kill_and_freeze_under_load();
}

BOOST_AUTO_TEST_CASE(output_and_state_are_exact_after_a_kill_or_a_freeze_at_each_step_of_a_checkpoint) {
  for (const int number : {SIGKILL, SIGSTOP}) {
    std::array<region_group, 5> cases; // Side by side, since each waits for a session and a transaction to time out.
    std::deque<process> victims;
    for (auto& own : cases) {
      own.output = own.kafka.create_topic(2);
      own.feed(240);
      victims.emplace_back(std::vector<std::string>{"victim", "region", kafka.address(), own.topic,
                                                    own.options.group_id, own.settings.store.text, own.output,
                                                    std::to_string(victims.size()), std::to_string(number)});
    }
    std::vector<region_consumer> successors;
    for (auto& own : cases) {
      victims[successors.size()].read_lines(1);
      own.feed(240);
      successors.push_back(own.spawn_totals());
    }
    for (std::size_t step = 0; step < cases.size(); ++step) {
      BOOST_TEST_INFO_SCOPE("signal " << number << ", step " << step);
      auto& own = cases.at(step);
      AWAIT(own.checkpointed() == own.fed);
      victims[step].signal(SIGCONT);
      AWAIT(number == SIGKILL || contains(victims[step].errors(), "the region resets"));
      own.feed(240);
      own.check_exact();
    }
  }
}

BOOST_AUTO_TEST_CASE(a_prepared_checkpoint_whose_commit_is_gone_is_refused_until_a_rewind_decides) {
  output = kafka.create_topic(1);
  feed(40);
  BOOST_TEST(run({"victim", "region", kafka.address(), topic, options.group_id, settings.store.text, output, "3",
                  std::to_string(SIGKILL)})
                 .status == 128 + SIGKILL);
  for (std::int32_t partition = 0; partition < 4; ++partition)
    kafka.commit(options.group_id, {topic, partition}, 0);
  BOOST_TEST(fails_with(spawn_totals().wait(), errc::checkpoint_mismatch, "weir checkpoints rewind"));
  for (const auto& next : must(open_store().list()))
    if (next.is_prepared)
      must(open_store().rewind({.partitions = {next.source}, .number = next.number}));
  feed(40);
  const auto running = spawn_totals();
  check_exact();
}

BOOST_AUTO_TEST_SUITE_END()
