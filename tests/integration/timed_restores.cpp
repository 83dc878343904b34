// SPDX-License-Identifier: Apache-2.0
// Regions with time that catch up with their commits, also after a run whose results did not follow from the logs
// alone.
#include "store/stores.hpp"
#include "timed_fixture.hpp"

#include <weir/actors/checkpoints.hpp>

using namespace weir;
using namespace weir::test;

namespace {

/// The merchant of each record is its key, so that a rekey changes no result.
struct restored_region : timed_fixture {
  /// It takes a backup after a run with one record, of the first second.
  restored_region(graph_kind chosen, std::int32_t partitions, quiet_rule rule) : timed_fixture{chosen, partitions} {
    settings.when_quiet = rule;
    settings.kept_checkpoints = 100;
    settings.trust_partitioner = true;
    send_at(left, 1);
    must(run_to_end());
    must(detail::open_database(settings.store, 60s))->run("VACUUM INTO '" + backup + "'", {});
  }

  void send_at(const input_log& to, std::int64_t second, std::int32_t partition = 0) {
    kafka.produce(to.topic, {{"key:" + std::to_string(second), "key", partition, start + second * 1000}});
  }

  [[nodiscard]] results_by_key::value_type window(std::int64_t second, const std::string& list) const {
    const auto from = start + second * 1000;
    return {fmt::format("key {} {}", from, from + 10'000), {fmt::format("{} at {}", list, from + 9999)}};
  }

  [[nodiscard]] results_by_key::value_type late(std::int64_t second) const {
    return {"key", {fmt::format("late key:{} at {}", second, start + second * 1000)}};
  }

  std::int64_t start = hour_of_yesterday();
  std::string backup = files.path() + "/backup.db";
};

} // namespace

BOOST_AUTO_TEST_SUITE(timed_restores)

BOOST_AUTO_TEST_CASE(a_store_from_a_backup_and_a_rebuild_repeat_no_result) {
  timed_fixture own{graph_kind::merge, 2};
  const auto path = own.settings.store.text;
  own.feed(200);
  must(own.run_to_end());
  must(detail::open_database(own.settings.store, 60s))->run("VACUUM INTO '" + path + ".backup'", {});
  own.feed(300);
  must(own.run_to_end());
  own.settings.store = path + ".backup";
  own.feed(200);
  must(own.run_to_end());
  own.check_exact();

  own.settings.store = path + ".empty";
  BOOST_TEST(fails_with(own.run_to_end(), errc::checkpoint_mismatch, "the option rebuild"));
  own.settings.rebuild = true;
  own.settings.close_at_end = true;
  own.feed(200);
  must(own.run_to_end());
  own.add_heartbeats();
  own.check_exact();

  own.settings.store = path + ".empty-again"; // No offset shows that the last windows have closed.
  must(own.run_to_end());
  own.check_exact();
}

BOOST_AUTO_TEST_CASE(a_region_catches_up_only_with_the_max_delay_of_its_commit) {
  timed_fixture own{graph_kind::merge, 1};
  own.max_delay = 60s;
  own.feed(900);
  must(own.run_to_end());
  own.settings.store = own.files.path() + "/empty.db";
  own.settings.rebuild = true;
  own.max_delay = 35s; // No record is late under either.
  BOOST_TEST(fails_with(own.run_to_end(), errc::checkpoint_mismatch, "a run that had another max_delay"));
  own.max_delay = 60s;
  must(own.run_to_end());
  own.check_exact();
  own.max_delay = 35s;
  own.feed_heartbeats();
  must(own.run_to_end());
  own.check_exact();
}

BOOST_AUTO_TEST_CASE(a_region_catches_up_across_no_change_of_max_delay_but_from_the_place_of_one) {
  timed_fixture own{graph_kind::merge, 1};
  const auto run_with = [&own](std::chrono::seconds delay) {
    own.max_delay = delay;
    own.feed(900);
    must(own.run_to_end());
    auto backup = own.files.file(unique_name("backup"));
    must(detail::open_database(own.settings.store, 60s))->run("VACUUM INTO '" + backup + "'", {});
    return backup;
  };
  const std::array backups{run_with(60s), run_with(60s), run_with(35s), run_with(60s)}; // No record is late under any.
  for (const auto& too_old : {backups[0], backups[1]}) {
    own.settings.store = too_old;
    BOOST_TEST(fails_with(own.run_to_end(), errc::checkpoint_mismatch, "restore a backup from after the change"));
  }
  own.settings.store = backups[2];
  own.feed_heartbeats();
  must(own.run_to_end());
  own.check_exact();
}

BOOST_AUTO_TEST_CASE(a_region_catches_up_only_with_the_windows_of_the_run_that_it_follows) {
  for (const bool is_rollback : {false, true}) {
    restored_region own{graph_kind::merge, 1, go_on_after(50ms)};
    const auto resize = [&own](std::chrono::seconds size) {
      must(must(checkpoints::open(own.settings.store, {})).remove_stage("lists"));
      own.window_size = size;
    };
    if (is_rollback)
      resize(60s);
    own.send_at(own.left, 15);
    must(own.run_to_end());
    own.settings.store = own.backup;
    own.window_size = 10s;
    if (!is_rollback)
      resize(20s);
    BOOST_TEST(fails_with(own.run_to_end(), errc::checkpoint_mismatch, "other windows or stages"));
  }
}

BOOST_AUTO_TEST_CASE(a_record_of_an_input_that_an_earlier_run_has_passed_is_late_under_any_rule) {
  for (const auto rule : {go_on_after(50ms), keep_waiting}) {
    restored_region own{graph_kind::merge, 1, go_on_after(50ms)};
    own.send_at(own.left, 15);
    must(own.run_to_end());
    own.send_at(own.right, 2);
    own.send_at(own.right, 14);
    own.send_at(own.left, 16);
    own.settings.store = own.backup;
    own.settings.when_quiet = rule;
    must(own.run_to_end());
    own.check_output({own.window(0, "key:1,"), own.late(2)});
  }
}

BOOST_AUTO_TEST_CASE(a_record_of_a_window_that_an_earlier_run_has_closed_at_its_end_is_late) {
  for (const auto kind : {graph_kind::merge, graph_kind::rekey}) {
    restored_region own{kind, 1, keep_waiting};
    own.send_at(own.left, 15);
    own.settings.close_at_end = true;
    must(own.run_to_end());
    own.send_at(own.left, 16);
    own.send_at(own.left, 60);
    own.send_at(own.right, 60);
    own.settings.store = own.backup;
    own.settings.close_at_end = false;
    must(own.run_to_end());
    own.check_output({own.window(0, "key:1,"), own.window(10, "key:15,"), own.late(16)});
  }
}

BOOST_AUTO_TEST_CASE(a_record_of_a_sender_that_an_earlier_run_has_passed_is_not_taken_for_a_written_one) {
  restored_region own{graph_kind::rekey, 2, keep_waiting};
  own.send_at(own.left, 25);
  own.settings.close_at_end = true;
  must(own.run_to_end());
  own.send_at(own.left, 16, 1);
  own.settings.store = own.backup;
  BOOST_TEST(fails_with(own.run_to_end(), errc::checkpoint_mismatch, "went on without a quiet sender"));
}

BOOST_AUTO_TEST_CASE(a_later_time_that_a_seek_has_skipped_makes_no_counted_record_late) {
  restored_region own{graph_kind::merge, 1, keep_waiting};
  own.send_at(own.right, 70);
  {
    const auto running = own.spawn_timed();
    const topic_partition source{own.left.topic, 0};
    AWAIT(all_tasks_await(running, own.left.topic));
    must(running.apply(pause_request{}));
    own.send_at(own.left, 50);
    must(running.seek(source, offset{2}));
    must(running.apply(resume_request{}));
  }
  own.send_at(own.left, 4);
  must(own.run_to_end());
  own.settings.store = own.backup;
  own.settings.close_at_end = true;
  must(own.run_to_end());
  own.check_output({own.window(0, "key:1,key:4,"), own.window(50, "key:50,"), own.window(70, "key:70,")});
}

BOOST_AUTO_TEST_CASE(skipping_deleted_records_after_a_restore_closes_no_window_twice) {
  restored_region own{graph_kind::merge, 1, go_on_after(50ms)};
  for (auto* input : {&own.left, &own.right})
    for (const auto second : {2, 15, 25})
      own.send_at(*input, second);
  must(own.run_to_end());
  own.settings.store = own.backup;
  const partition_list sources{{own.left.topic, 0}, {own.right.topic, 0}};
  for (const auto& source : sources)
    own.kafka.delete_records(source, 2);
  BOOST_TEST(fails_with(own.run_to_end(), errc::offset_out_of_range, "--offset 2"));
  for (const auto& source : sources)
    must(must(checkpoints::open(own.settings.store, {})).rewind({.partitions = {source}, .next = offset{2}}));
  own.settings.close_at_end = true;
  must(own.run_to_end());
  own.check_output(
      {own.window(0, "key:1,key:2,key:2,"), own.window(10, "key:15,key:15,"), own.window(20, "key:25,key:25,")});
}

BOOST_AUTO_TEST_SUITE_END()
