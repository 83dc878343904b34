// SPDX-License-Identifier: Apache-2.0
// A region whose store or topic changes, and the way on that each refusal names.
#include "store/stores.hpp"
#include "support/totals_fixture.hpp"

#include <filesystem>
#include <iterator>
#include <sstream>

using namespace weir;
using namespace weir::test;

namespace {

struct recovering : totals_fixture {
  [[nodiscard]] std::unique_ptr<detail::sql::database> connect() const {
    return must(detail::open_database(settings.store, 60s));
  }

  expected<void> run_to_end() {
    options.until_end = true;
    return try_totals(add_up).and_then([](const auto& running) { return running.wait(); });
  }

  /// Runs the commands that a refusal names.
  void follow_advice(const expected<void>& refusal, errc code = errc::checkpoint_mismatch) const {
    BOOST_REQUIRE(fails_with(refusal, code, "weir checkpoints "));
    std::istringstream clauses{refusal.error().message};
    for (std::string clause; std::getline(clauses, clause, ';');) {
      const auto start = clause.find("weir checkpoints ");
      if (start == std::string::npos)
        continue;
      std::erase(clause.erase(0, start), '\'');
      std::istringstream text{clause};
      std::vector<std::string> words{std::istream_iterator<std::string>{text}, {}};
      words.insert(words.end(), {"--store", settings.store.text});
      const auto outcome = run(words);
      BOOST_REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
    }
  }
};

/// The stores are those of release 0.1's `totals -t released-amounts -G released-sums`, after `feed(40)`.
struct released_store : totals_fixture {
  released_store() : totals_fixture{{{"test.mock.num.brokers", "1"}}} {
    options.topics = {topic = kafka.create_topic(4, "released-amounts")};
    options.group_id = "released-sums";
    std::filesystem::copy_file("tests/store/version1.db", settings.store.text);
    feed(40);
  }

  void go_on() {
    BOOST_TEST(checkpointed() == 40);
    BOOST_CHECK(stored() == wanted);
    for (const auto& next : must(open_store().list()))
      BOOST_TEST(succeeds(open_store().read(next.source, next.number)));
    feed(40);
    const auto running = spawn_totals();
    check_exact();
    BOOST_TEST(running.status().counters.acknowledged == 40U);
  }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(region_recovery, recovering)

BOOST_FIXTURE_TEST_CASE(a_region_goes_on_from_an_sqlite_store_of_version_1, released_store) {
  go_on();
}

BOOST_FIXTURE_TEST_CASE(a_region_goes_on_from_postgres_tables_of_version_1, released_store) {
  const in_postgres place;
  const auto db = must(place.connect());
  for (const auto& statement : lines_of(read_file("tests/store/version1.sql")))
    db->run(statement, {});
  settings.store = file_or_postgres(place.url);
  go_on();
}

BOOST_AUTO_TEST_CASE(a_backup_that_is_restored_under_a_running_region_loses_and_doubles_nothing) {
  for (const bool has_output : {false, true}) {
    recovering own;
    if (has_output) {
      own.output = kafka.create_topic(1);
      own.settings.store = file_or_postgres(in_postgres{}.url);
    }
    own.feed(12);
    const auto running = own.spawn_totals();
    own.check_exact();
    back_up(*own.connect());
    own.feed(120);
    own.check_exact();
    restore_backup(*own.connect());
    own.feed(4); // The other keys keep the totals of the backup, unless they are counted again.
    own.check_exact();
  }
}

BOOST_AUTO_TEST_CASE(a_damaged_store_is_replaced_by_its_backup_or_rebuilt_and_no_output_is_doubled) {
  output = kafka.create_topic(1);
  const auto path = settings.store.text;
  feed(12);
  must(run_to_end());
  connect()->run("VACUUM INTO '" + path + ".backup'", {});
  feed(24);
  must(run_to_end());
  settings.store = files.write("cut.db", "cut");
  BOOST_TEST(fails_with(run_to_end(), errc::unreadable_data, "restore it from a backup"));
  settings.store = path + ".backup";
  feed(12);
  must(run_to_end());
  check_exact();

  settings.store = path + ".empty";
  BOOST_TEST(fails_with(run_to_end(), errc::checkpoint_mismatch, "the option rebuild"));
  settings.rebuild = true;
  feed(12);
  must(run_to_end());
  check_exact();
}

BOOST_AUTO_TEST_CASE(skipping_records_after_a_restore_doubles_no_output) {
  for (const bool starts_first : {true, false}) {
    recovering own;
    own.output = kafka.create_topic(1);
    own.settings.checkpoint_period = 30s; // The backup then lacks as few checkpoints as a rewind adds.
    const auto backup = own.files.file("backup.db");
    own.feed(12);
    must(own.run_to_end());
    own.connect()->run("VACUUM INTO '" + backup + "'", {});
    own.feed(24);
    must(own.run_to_end());
    own.settings.store = backup;
    kafka.delete_records({own.topic, 0}, 4);
    if (starts_first)
      own.follow_advice(own.run_to_end(), errc::offset_out_of_range);
    else
      must(own.open_store().rewind({.partitions = {{own.topic, 0}}, .next = offset{4}}));
    own.feed(12);
    must(own.run_to_end());
    BOOST_TEST(std::ssize(own.read_topic(own.output)) == own.fed);
  }
}

BOOST_AUTO_TEST_CASE(a_region_goes_on_under_another_name_with_whole_totals_and_no_output_doubled) {
  output = kafka.create_topic(1);
  options.start_position = start_position::committed;
  feed(24);
  must(run_to_end());
  settings.key_groups = 8;
  must(run_to_end());
  settings.name = "second";
  BOOST_TEST(fails_with(run_to_end(), errc::checkpoint_mismatch, "a region of another name"));
  settings.rebuild = true;
  feed(24);
  must(run_to_end());
  check_exact();
}

BOOST_AUTO_TEST_CASE(going_back_to_an_earlier_name_is_refused_and_with_rebuild_doubles_no_output) {
  output = kafka.create_topic(1);
  for (const auto* name : {"first", "second"}) {
    settings.name = name;
    feed(24);
    must(run_to_end());
    settings.rebuild = true;
  }
  settings.name = "first";
  settings.rebuild = false;
  feed(24);
  BOOST_TEST(fails_with(run_to_end(), errc::checkpoint_mismatch, "start once with the option rebuild"));
  settings.rebuild = true;
  must(run_to_end());
  check_exact();
  settings.rebuild = false;
  feed(24);
  must(run_to_end());
  check_exact();
}

BOOST_AUTO_TEST_CASE(a_region_whose_sqlite_file_is_deleted_ends_at_its_next_checkpoint) {
  feed(12);
  const auto running = spawn_totals();
  check_exact();
  std::filesystem::remove(settings.store.text);
  BOOST_TEST(fails_with(running.wait(), errc::unreadable_data, "was deleted"));
  BOOST_TEST(!std::filesystem::exists(settings.store.text));
}

BOOST_AUTO_TEST_CASE(added_partitions_stop_state_per_key_until_they_are_accepted) {
  for (const bool is_in_group : {true, false}) {
    recovering own;
    own.options.metadata_refresh = 100ms;
    if (!is_in_group)
      own.options.partitions = {0, 1, 2, 3};
    own.feed(12);
    const auto running = own.spawn_totals();
    own.check_exact();
    kafka.grow_topic(own.topic, 6);
    BOOST_TEST(fails_with(running.wait(), errc::checkpoint_mismatch, "has grown from 4 to 6 partitions"));
    own.feed(12);
    own.follow_advice(own.run_to_end());
    must(own.run_to_end());
    own.check_exact();
  }
}

BOOST_AUTO_TEST_CASE(a_topic_that_is_replaced_by_a_copy_of_older_records_is_refused) {
  const auto an_hour_ago = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now() - 1h);
  for (const bool has_output : {false, true}) {
    recovering own;
    own.output = has_output ? kafka.create_topic(1) : "";
    own.feed(12);
    must(own.run_to_end());
    kafka.delete_topic(own.topic);
    kafka.create_topic(4, own.topic);
    for (std::int32_t partition = 0; partition < 4; ++partition)
      kafka.produce(own.topic,
                    std::vector(10, input{int64_bytes(1), "copy", partition, an_hour_ago.time_since_epoch().count()}));
    own.follow_advice(own.run_to_end());
    must(own.run_to_end());
    BOOST_TEST(own.stored().at("copy") == 40);
  }
}

BOOST_AUTO_TEST_CASE(a_region_says_so_when_another_client_has_committed_in_its_group) {
  feed(12);
  kafka.commit(options.group_id, {topic, 0}, 0);
  must(run_to_end());
  BOOST_TEST(log.has("has no checkpoint, and a commit at offset 0 that no region made"));
  kafka.commit(options.group_id, {topic, 1}, 1);
  must(run_to_end());
  BOOST_TEST(log.has("another client has committed offset 1"));
  check_exact();
}

BOOST_AUTO_TEST_CASE(a_replaced_topic_is_refused_on_every_start_until_a_rewind) {
  for (const bool has_output : {false, true}) {
    recovering own;
    own.output = has_output ? kafka.create_topic(1) : "";
    own.options.metadata_refresh = 100ms;
    own.feed(12);
    const auto running = own.spawn_totals();
    own.check_exact();
    kafka.delete_topic(own.topic);
    kafka.create_topic(4, own.topic);
    own.feed(120);
    BOOST_TEST(fails_with(running.wait(), errc::checkpoint_mismatch, "weir checkpoints rewind"));
    own.follow_advice(own.run_to_end());
    must(own.run_to_end());
    BOOST_CHECK(own.stored() == own.wanted);
    if (has_output)
      BOOST_TEST(own.read_topic(own.output).size() == 132U);
  }
}

BOOST_AUTO_TEST_CASE(a_log_that_ends_before_the_checkpoint_is_refused_even_after_it_has_grown_again) {
  feed(12);
  must(run_to_end());
  must(open_store().rewind({.partitions = {{topic, 0}}, .next = offset{5}})); // As if two records had been cut off.
  BOOST_TEST(fails_with(run_to_end(), errc::checkpoint_mismatch, "[0]' --offset 3"));
  feed(48);
  follow_advice(run_to_end());
  must(run_to_end());
  check_exact();
}

BOOST_AUTO_TEST_CASE(a_start_that_retention_has_deleted_is_refused_and_another_name_starts_at_the_beginning) {
  feed(24);
  const auto first = spawn_totals();
  check_exact();
  kafka.delete_records({topic, 0}, 1);
  BOOST_TEST(fails_with(first.apply(reset_to_initial_request{}), errc::offset_out_of_range,
                        "another name and the start position beginning"));
  must(first.stop());
  settings.name = "second";
  must(run_to_end());
  wanted["key0"] -= 1;
  check_exact();
}

BOOST_AUTO_TEST_SUITE_END()
