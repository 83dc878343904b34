// SPDX-License-Identifier: Apache-2.0
// A region's state on both backends: its kinds, its recovery, and its size.
#include "store/stores.hpp"
#include "support/hooked_store.hpp"
#include "support/totals_fixture.hpp"

#include <csignal>
#include <filesystem>

using namespace weir;
using namespace weir::test;

namespace {

struct kept_state : totals_fixture {
  explicit kept_state(bool is_on_disk = true, bool is_in_postgres = false) {
    if (is_on_disk)
      settings.state_directory = rocksdb_in(files.path() + "/state");
    if (is_in_postgres)
      settings.store = file_or_postgres(in_postgres{}.url);
  }

  /// Adds 1 to each of so many keys of 4 KB, in the first partition.
  void feed_large(int keys) {
    std::vector<input> records;
    for (int number = 0; number < keys; ++number) {
      auto key = std::to_string(number) + std::string(4000, 'k');
      ++wanted[key];
      records.push_back({int64_bytes(1), std::move(key)});
    }
    kafka.produce(topic, records);
    fed += keys;
  }

  consumer_counters run_to_end() {
    options.until_end = true;
    const auto running = spawn_totals();
    must(running.wait());
    check_exact();
    return running.status().counters;
  }
};

/// Keeps the last three amounts. It rejects multiples of 7 after it has changed the list, and forgets all at 100.
verdict keep_recent(const amount& next, state_list<std::int64_t>& recent, amounts& out) {
  recent.push_back(*next.value);
  if (recent.size() > 3)
    recent.pop_front();
  if (*next.value % 7 == 0)
    return verdict::reject("seven");
  if (next.value == 100)
    out.forget_state();
  std::int64_t sum = 0;
  recent.for_each([&sum](std::int64_t part) { sum += part; });
  out.emit(next.key,
           sum == recent.front() + (recent.size() > 2 ? recent.at(1) : 0) + (recent.size() > 1 ? recent.back() : 0)
               ? next.value
               : -1);
  return verdict::done();
}

/// Keeps the amounts, negated, that are at most 30 below the last.
void keep_near(const amount& next, state_map<std::int64_t, std::string>& near) {
  near.put(-*next.value, std::to_string(*next.value));
  near.scan(31 - *next.value, 0, [&near](std::int64_t key, const std::string&) { near.erase(key); });
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(region_backends, kept_state)

BOOST_AUTO_TEST_CASE(maps_and_lists_outlast_resets_and_restarts_and_a_rejection_leaves_no_change) {
  for (const bool is_on_disk : {false, true}) {
    kept_state own{is_on_disk};
    own.options.dead_letter_topic = kafka.create_topic(1);
    own.options.partitions = {0, 1, 2, 3};
    const region graph{own.settings};
    graph.input<std::string, std::int64_t>()
        .per_key<state_list<std::int64_t>>({.name = "recent", .workers = 2}, keep_recent)
        .per_key<state_map<std::int64_t, std::string>>({"near"}, keep_near);
    for (int run = 0; run < 2; ++run) {
      const auto running = must(spawn_region(system, own.options, graph));
      for (int round = 0; round < 2; ++round) {
        own.feed(28);
        must(running.apply(reset_request{}));
        AWAIT(own.checkpointed() == own.fed);
      }
      BOOST_TEST(!own.log.has("taken back"));
      must(running.stop());
    }
    std::map<std::string, offsets> found;
    for (const auto& next : must(own.open_store().read({own.topic, 3})))
      found[next.stage + ' ' + *next.key].push_back(
          next.stage == "near" ? must(state_map<std::int64_t, std::string>::key_of(*next.element))
                               : must(from_bytes<std::int64_t>(next.bytes)));
    BOOST_CHECK((found == std::map<std::string, offsets>{{"near key11", {-108, -96}},
                                                         {"near key3", {-100, -88, -76}},
                                                         {"near key7", {-104, -92, -80}},
                                                         {"recent key11", {72, 96, 108}},
                                                         {"recent key7", {80, 92, 104}}}));
  }
}

BOOST_AUTO_TEST_CASE(a_reset_and_a_restart_read_nothing_from_the_store_unless_the_folder_is_gone) {
  for (const bool is_in_postgres : {false, true}) {
    kept_state own{true, is_in_postgres};
    own.output = kafka.create_topic(1);
    own.feed(48);
    own.run_to_end();
    own.options.until_end = false;
    {
      const auto running = own.spawn_totals();
      own.feed(48);
      own.check_exact();
      must(running.commit());
      BOOST_TEST(fails_with(own.try_totals(add_up), errc::invalid_option, "a directory of its own"));
      must(running.apply(reset_request{}));
      BOOST_TEST(running.status().counters.restored_bytes == 0U);
      BOOST_TEST(running.status().gauges.state_bytes > 100U);
    }
    std::filesystem::remove_all(own.settings.state_directory.path);
    own.feed(48);
    BOOST_TEST(own.run_to_end().restored_bytes > 0U);
    own.settings.state_directory = {};
    own.feed(48);
    own.run_to_end();
  }
}

BOOST_AUTO_TEST_CASE(a_partition_that_moves_away_and_back_finds_what_happened_meanwhile) {
  for (const int setup : {0, 1, 2, 3}) {
    kept_state own{setup % 2 == 0, setup / 2 == 0};
    own.feed(48);
    const auto first = own.spawn_totals();
    own.check_exact();
    own.settings.state_directory.path += own.settings.state_directory.open ? "2" : "";
    const auto second = own.spawn_totals();
    AWAIT(open_partitions(second).size() == 2);
    own.feed(48);
    own.check_exact();
    must(second.stop());
    own.feed(48);
    own.check_exact();
    BOOST_TEST(first.status().counters.restored_bytes > 0U);
    BOOST_TEST(!own.log.has("is rebuilt"));
  }
}

BOOST_AUTO_TEST_CASE(a_kill_during_a_snapshot_loses_nothing_and_the_next_owner_finishes_one) {
  for (const int setup : {0, 1, 2, 3}) {
    kept_state own{setup % 2 == 0, setup / 2 == 0};
    own.options.partitions = {0, 1, 2, 3};
    own.settings.kept_checkpoints = 1;
    process victim{{"victim", "snapshot", own.options.brokers, own.topic, own.options.group_id, own.settings.store.text,
                    own.settings.state_directory.path}};
    for (int round = 0; round < 3; ++round) {
      own.feed_large(600);
      AWAIT(own.checkpointed() == own.fed || (round == 2 && own.checkpointed() > 1200));
    }
    BOOST_TEST(victim.finish().status == 128 + SIGKILL);
    const auto running = own.spawn_totals();
    own.feed(12);
    own.check_exact();
    const auto db = must(detail::open_database(own.settings.store, 60s));
    AWAIT(running.status().counters.snapshots > 0 &&
          db->run("SELECT run FROM weir_chunks WHERE run NOT IN (SELECT run FROM weir_runs)", {}).empty());
    own.check_exact();
  }
}

BOOST_AUTO_TEST_CASE(state_beyond_its_memory_checkpoints_early_and_stays_exact) {
  for (const bool is_on_disk : {false, true}) {
    kept_state own{is_on_disk};
    own.settings.checkpoint_period = 1h;
    own.settings.state_memory = 4U << 20U;
    own.options.batch_size = 20;
    for (int round = 0; round < 2; ++round)
      own.feed_large(1500);
    BOOST_TEST(own.run_to_end().checkpoints > 5U);
  }
}

BOOST_AUTO_TEST_CASE(a_restore_shows_its_progress_keeps_its_member_and_times_out_only_without_progress) {
  feed_large(1500);
  run_to_end();
  static std::atomic<int> allowed_calls;
  allowed_calls = 3; // Two open the store, and the third reads a first part.
  const auto plain = settings.store;
  settings.store = hooked_store::address(plain.text, [](hooked_store::moment when) {
    if (when == hooked_store::moment::before && hooked_store::is_in_background())
      eventually([] { return allowed_calls > 0; }), --allowed_calls;
  });
  settings.state_directory = {};
  settings.reset_timeout = 3s;
  options.until_end = false;
  const auto running = spawn_totals();
  settings.store = plain;
  AWAIT(
      contains(running.status().partitions.empty() ? "" : running.status().partitions[0].detail, "restoring state: "));
  BOOST_TEST(running.status().gauges.unrestored_bytes > 0U);
  BOOST_TEST(fails_with(running.get<std::int64_t>("totals", "key0"), errc::try_later, "restoring"));
  AWAIT(log.has("the restore has made no progress for 3s"));
  allowed_calls = INT32_MAX;
  feed(12);
  check_exact();
  BOOST_TEST(running.status().counters.rebalances == 1U);
  BOOST_TEST(running.status().counters.restored_bytes < 6'100'000U);
}

BOOST_AUTO_TEST_CASE(a_large_state_is_migrated_in_slices_while_records_flow) {
  feed_large(1000);
  run_to_end();
  options.until_end = false;
  settings.checkpoint_period = 1h;
  feed_large(1000);
  const region graph{settings};
  const auto migrate = [](std::uint32_t, std::string_view bytes) {
    return from_bytes<std::int64_t>(bytes).map([](std::int64_t old) { return std::to_string(old); });
  };
  graph.input<std::string, std::int64_t>().per_key<std::string>({"totals", 2, migrate},
                                                                [](const amount&, std::string& text) { text += '+'; });
  const auto running = must(spawn_region(system, options, graph));
  AWAIT(log.has(topic + "[0] is migrated and stored") && running.status().counters.acknowledged == 1000);
  AWAIT(log.has(topic + "[3] is migrated and stored")); // This partition has no state.
  must(running.stop());
  const auto states = must(open_store().read({topic, 0}));
  BOOST_TEST(std::ranges::count_if(
                 states, [](const auto& next) { return next.version == 2 && next.bytes == "\0021+"; }) == 1000);
}

BOOST_AUTO_TEST_SUITE_END()
