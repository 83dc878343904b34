// SPDX-License-Identifier: Apache-2.0
// The inputs of a region with time: backlogs, delays, quiet, partition counts and seeks.
#include "timed_fixture.hpp"

using namespace weir;
using namespace weir::test;

namespace {

constexpr std::array both_fetchers{fetcher::direct, fetcher::librdkafka};

/// One input has a backlog of several times the budget before the other has any record.
void merge_after_backlog(fetcher chosen, std::int32_t partitions, std::int64_t count, std::size_t padding) {
  BOOST_TEST_INFO_SCOPE("fetcher " << static_cast<int>(chosen));
  timed_fixture own{graph_kind::merge, partitions, {{"batch.size", "16384"}}};
  own.options.fetcher = chosen;
  own.options.memory_budget = 256U << 10U;
  own.options.properties["fetch.wait.max.ms"] = "10"; // A partition that resumes waits for the fetch under way.
  own.settings.checkpoint_period = 500ms;
  own.padding = padding;
  own.add(count);
  own.add_heartbeats();
  own.send(own.left);
  const auto running = own.spawn_timed();
  AWAIT(all_tasks_await(running, own.right.topic) && bytes_held(running) > 0);
  must(running.commit());
  own.send(own.right);
  own.check_exact();
}

/// The value is the time of the alarm, or empty for one that is soon.
void set_alarm(const text_record& next, std::int64_t& count, timed_output<std::string, std::string>& out) {
  ++count;
  out.set_wall_timer(next.value.value().empty() ? out.wall_time() + 300ms
                                                : timestamp{std::chrono::milliseconds{std::stoll(*next.value)}});
}

void ring_alarm(const timer<std::string>& due, std::int64_t& count, timed_output<std::string, std::string>& out) {
  out.emit(due.key, "alarm " + std::to_string(count));
}

region_consumer spawn_alarms(timed_fixture& own) {
  const region graph{own.settings};
  graph.stream_of<std::string, std::string>(own.left.topic)
      .per_key<std::int64_t>({"alarms"}, set_alarm, ring_alarm)
      .to_topic(own.output);
  return must(spawn_region(own.system, own.options, graph));
}

/// Two brokers, of which the second has only the right input.
struct mocked_inputs : timed_fixture {
  mocked_inputs() : timed_fixture{graph_kind::merge, 1, {{"test.mock.num.brokers", "2"}}} {
    for (const auto& [name, leader] : {std::pair{left.topic, 1}, {output, 1}, {right.topic, 2}})
      rd_kafka_mock_partition_set_leader(kafka.mock(), name.c_str(), 0, leader);
    rd_kafka_mock_coordinator_set(kafka.mock(), "group", options.group_id.c_str(), 1);
    options.fetcher = fetcher::librdkafka; // An old mock is too old for the direct one.
    options.partitions = {0};
    settings.exactly_once = false;
    settings.when_quiet = go_on_after(50ms);
  }
};

} // namespace

BOOST_AUTO_TEST_SUITE(timed_inputs)

BOOST_AUTO_TEST_CASE(a_backlog_in_many_partitions_of_one_input_leaves_room_for_the_other) {
  for (const auto chosen : both_fetchers)
    merge_after_backlog(chosen, 12, 300, 3000);
}

BOOST_AUTO_TEST_CASE(so_does_a_backlog_of_records_that_are_larger_than_a_partitions_share) {
  for (const auto chosen : both_fetchers)
    merge_after_backlog(chosen, 3, 30, 100'000);
}

BOOST_AUTO_TEST_CASE(batches_wait_in_the_merge_for_longer_than_ack_timeout_and_no_checkpoint_passes_them) {
  timed_fixture own{graph_kind::merge, 1};
  own.options.ack_timeout = 100ms;
  own.options.batch_size = 5;
  own.add(300);
  own.send(own.left);
  const auto running = own.spawn_timed();
  AWAIT(all_tasks_await(running, own.right.topic) && status_of(running, {own.left.topic, 0}).pending > 0);
  BOOST_TEST(holds_for(500ms, [&] { return running.commit() && running.status().counters.failed_batches == 0; }));
  BOOST_TEST(status_of(running, {own.left.topic, 0}).checkpointed.value == 0);
  must(running.stop());
  const auto successor = own.spawn_timed();
  own.feed_heartbeats();
  own.check_exact();
}

BOOST_AUTO_TEST_CASE(an_input_whose_first_fetch_is_slow_is_not_passed_and_nothing_of_it_is_late) {
  constexpr std::int16_t fetch_request = 1;
  mocked_inputs own;
  own.add(300);
  own.feed_heartbeats();
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-vararg)
  rd_kafka_mock_broker_push_request_error_rtts(own.kafka.mock(), 2, fetch_request, 1, RD_KAFKA_RESP_ERR_NO_ERROR, 700);
  const auto running = own.spawn_timed();
  own.check_exact();
}

BOOST_AUTO_TEST_CASE(go_on_after_passes_an_input_only_at_its_end_and_not_for_an_open_transaction_or_a_pause) {
  for (const auto chosen : both_fetchers) {
    BOOST_TEST_INFO_SCOPE("fetcher " << static_cast<int>(chosen));
    timed_fixture own{graph_kind::merge, 1};
    own.options.fetcher = chosen;
    own.settings.when_quiet = go_on_after(50ms);
    own.add(300);
    const auto commit = own.kafka.begin_transaction(own.right.topic, own.take_unsent(own.right));
    own.add_heartbeats(); // Those of the right input never reach Kafka, so the last windows close only if it is passed.
    own.send(own.left);
    const auto running = own.spawn_timed();
    const auto stands_still = [&] { return !running.status().tasks.at(0).watermark; };
    AWAIT(all_tasks_await(running, own.right.topic));
    BOOST_TEST(holds_for(700ms, stands_still));
    must(running.pause({{own.right.topic, 0}}));
    commit();
    BOOST_TEST(holds_for(400ms, stands_still));
    must(running.resume());
    own.check_exact();
    BOOST_TEST(running.status().counters.unordered_records == 0U);
  }
}

BOOST_AUTO_TEST_CASE(go_on_after_passes_no_input_while_a_later_stage_is_blocked) {
  timed_fixture own{graph_kind::merge, 1};
  own.options.batch_size = 1;
  own.options.memory_budget = 256U << 10U;
  own.settings.when_quiet = go_on_after(50ms);
  own.settings.drain_timeout = 60s;
  own.padding = 20'000;
  own.add(600);
  own.feed_heartbeats();
  std::atomic<bool> is_open = false;
  std::atomic<bool> is_reached = false;
  const region graph{own.settings};
  const auto records = own.add_inputs(graph);
  own.add_windows(records);
  records.without_time().transform({.name = "gate", .blocks = true}, [&](const text_record& /*next*/) {
    is_reached = true;
    eventually([&] { return is_open.load(); });
  });
  const auto running = must(spawn_region(own.system, own.options, graph));
  AWAIT(is_reached.load());
  BOOST_TEST(holds_for(500ms, [&] { return status_of(running, {own.left.topic, 0}).done < offset{400}; }));
  is_open = true;
  own.check_exact();
  BOOST_TEST(running.status().counters.unordered_records == 0U);
}

BOOST_AUTO_TEST_CASE(a_wall_timer_fires_with_no_input_and_its_output_is_committed_once) {
  timed_fixture own{graph_kind::merge, 1};
  own.kafka.produce(own.left.topic, {{"", "key"}});
  const auto running = spawn_alarms(own);
  AWAIT(running.status().counters.fired_timers == 1);
  AWAIT(!own.read_topic(own.output).empty());
  must(running.stop());
  own.options.until_end = true;
  must(spawn_alarms(own).wait());
  const auto written = own.read_topic(own.output);
  BOOST_CHECK(written.size() == 1 && written[0].value == "alarm 1");
}

BOOST_AUTO_TEST_CASE(a_rebuild_repeats_no_wall_timer_that_has_fired_and_loses_none_that_is_pending) {
  timed_fixture own{graph_kind::merge, 1};
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()).time_since_epoch();
  own.kafka.produce(own.left.topic,
                    {{std::to_string(now.count()), "early"}, {std::to_string((now + 2s).count()), "later"}});
  const auto first = spawn_alarms(own);
  AWAIT(first.status().counters.fired_timers > 0);
  must(first.stop());
  own.settings.store = own.files.path() + "/empty.db";
  own.settings.rebuild = true;
  const auto second = spawn_alarms(own);
  AWAIT(second.status().counters.fired_timers == 2);
  must(second.stop());
  AWAIT(own.read_topic(own.output).size() >= 2);
  const auto written = own.read_topic(own.output);
  BOOST_CHECK(written.size() == 2 && written[0].key == "early" && written[1].key == "later");
}

BOOST_AUTO_TEST_CASE(a_table_starts_at_its_beginning_whatever_the_start_position) {
  timed_fixture own{graph_kind::merge, 1};
  own.options.start_position = start_position::end;
  own.settings.when_quiet = go_on_after(50ms);
  const region graph{own.settings};
  graph.stream_of<std::string, std::string>(own.left.topic)
      .join({"owners"}, graph.table_of<std::string, std::string>(own.right.topic),
            [](const std::string& item, const std::string& owner) { return item + " of " + owner; })
      .drop_late()
      .to_topic(own.output);
  own.kafka.produce(own.right.topic, {{"Ann", "key", 0, hour_of_yesterday()}});
  own.kafka.produce(own.left.topic, {{"jam", "key", 0, hour_of_yesterday() + 1}});
  const auto running = must(spawn_region(own.system, own.options, graph));
  own.kafka.produce(own.left.topic, {{"tea", "key", 0, hour_of_yesterday() + 2}});
  own.check_output({{"key", {"tea of Ann at " + std::to_string(hour_of_yesterday() + 2)}}});
}

BOOST_AUTO_TEST_CASE(a_seek_skips_records_that_wait_in_the_merge_but_never_goes_back) {
  timed_fixture own{graph_kind::merge, 1};
  const topic_partition source{own.left.topic, 0};
  own.add(300);
  own.send(own.left);
  const auto running = own.spawn_timed();
  AWAIT(all_tasks_await(running, own.right.topic) && status_of(running, source).pending == 200);
  must(running.seek(source, offset{50}));
  BOOST_TEST(fails_with(running.seek(source, offset{49}), errc::invalid_command, "its clock does not go back"));
  own.feed_heartbeats();
  own.left.records.erase(own.left.records.begin(), own.left.records.begin() + 50);
  own.check_exact();
  must(running.commit());
  BOOST_TEST(fails_with(running.seek(source, offset{199}), errc::invalid_command, "its clock does not go back"));
}

BOOST_AUTO_TEST_CASE(added_partitions_stop_the_region_and_unequal_counts_are_refused_by_name) {
  timed_fixture own{graph_kind::merge, 2};
  own.options.metadata_refresh = 100ms;
  own.feed(300);
  const auto running = own.spawn_timed();
  own.check_exact();
  own.kafka.grow_topic(own.left.topic, 3);
  BOOST_TEST(fails_with(running.wait(), errc::checkpoint_mismatch, own.left.topic + " has grown from 2 to 3"));
  BOOST_TEST(fails_with(own.run_to_end(), errc::invalid_option,
                        own.left.topic + " has 3 partition(s), and the topic " + own.right.topic + " has 2"));
  own.kafka.grow_topic(own.right.topic, 3);
  BOOST_TEST(fails_with(own.run_to_end(), errc::checkpoint_mismatch, "has grown from 2 to 3"));
  own.check_exact();
}

BOOST_AUTO_TEST_CASE(an_input_whose_broker_is_down_is_not_quiet) {
  mocked_inputs own;
  const auto running = own.spawn_timed();
  const auto detail = [&] { return running.status().tasks.at(0).detail; };
  AWAIT(!running.status().tasks.empty() && contains(detail(), "all its inputs are quiet"));
  rd_kafka_mock_broker_set_down(own.kafka.mock(), 2);
  AWAIT(contains(detail(), "its clock waits for a later record of " + own.left.topic) ||
        all_tasks_await(running, own.right.topic));
  own.add(300);
  own.right.records.clear();
  own.add_heartbeats();
  own.send(own.left);
  AWAIT(all_tasks_await(running, own.right.topic) && status_of(running, {own.left.topic, 0}).pending > 0);
  BOOST_TEST(holds_for(400ms, [&] { return !running.status().tasks.at(0).watermark; }));
  rd_kafka_mock_broker_set_up(own.kafka.mock(), 2);
  own.check_exact();
}

BOOST_AUTO_TEST_SUITE_END()
