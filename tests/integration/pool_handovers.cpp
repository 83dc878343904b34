// SPDX-License-Identifier: Apache-2.0
// What a pool has done beyond the commit, across stops, rebalances and changes of the log.
#include "support/other_node.hpp"
#include "support/pool_fixture.hpp"
#include "support/process.hpp"

#include <csignal>

using namespace weir;
using namespace weir::test;

namespace {

struct handover_fixture : pool_fixture {
  using pool_fixture::pool_fixture;

  /// Handles all but the records of `waiting_key`, and stops.
  void run_with_waiting_key(const std::string& waiting_key, int others) {
    const auto workers = make_pool([&](const text_record& next) {
      return next.key == waiting_key ? verdict::try_later("away", 1h) : finish(next);
    });
    const auto consumer = feed(workers);
    AWAIT(handled == others);
    must(consumer.stop());
  }

  /// Leaves a commit at offset 0 whose done set has the 90 records of the other nine keys. Returns its metadata.
  std::string leave_done_set() {
    make_keyed(1, 100, 10);
    run_with_waiting_key("0", 90);
    auto metadata = kafka.commit_metadata(options.group_id, {topic, 0});
    BOOST_REQUIRE(metadata.starts_with("weir2;"));
    return metadata;
  }

  offsets read_rest() { return read_to_end().at(0); }
};

struct low_limit_fixture : handover_fixture {
  low_limit_fixture() : handover_fixture{{{"bootstrap.servers", address_in("-secure")}}} {}
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(pool_handovers, handover_fixture)

BOOST_AUTO_TEST_CASE(stops_and_a_pause_repeat_nothing_in_any_order) {
  for (const auto order : {pool_order::key, pool_order::partition, pool_order::none}) {
    make_keyed(2, 300, order == pool_order::none ? 300 : 20);
    settings.order = order;
    seen.clear();
    handled = 0;
    for (const auto until : {100, 300, 600}) {
      const auto workers = make_pool([&](const text_record& next) {
        work_for(next.offset.value % 7 == 0 ? 25ms : 1ms);
        return finish(next);
      });
      const auto consumer = feed(workers);
      AWAIT(handled >= until - 50);
      must(consumer.pause());
      AWAIT(consumer.status().gauges.busy_workers == 0);
      must(consumer.resume());
      AWAIT(handled >= until);
      must(consumer.stop());
    }
    BOOST_TEST(has_finished_once_in_order(600));
    CHECK_SAME(committed(), offsets(2, 300));
  }
}

BOOST_AUTO_TEST_CASE(a_pause_stops_the_workers_after_their_records_in_hand) {
  make_keyed(1, 2000, 200);
  std::atomic<bool> is_open = false;
  std::atomic<int> begun = 0;
  const auto workers = make_pool([&](const text_record& next) {
    ++begun;
    eventually([&] { return is_open.load(); });
    return finish(next);
  });
  const auto consumer = feed(workers);
  AWAIT(begun == 8);
  must(consumer.pause());
  is_open = true;
  AWAIT(consumer.status().counters.acknowledged == 8);
  BOOST_TEST(holds_for(200ms, [&] { return begun == 8; }));
  must(consumer.resume());
  AWAIT(is_done_at(consumer, {2000}));
  BOOST_TEST(has_finished_once_in_order(2000));
}

BOOST_AUTO_TEST_CASE(a_rebalance_repeats_nothing_and_runs_no_key_on_two_members) {
  make_keyed(4, 250, 25);
  std::array<std::atomic<bool>, 100> is_running{};
  std::atomic<int> overlaps = 0;
  const auto handler = [&](const text_record& next) {
    auto& own = is_running.at(static_cast<std::size_t>(next.partition) * 25 + std::stoul(*next.key));
    overlaps += own.exchange(true) ? 1 : 0;
    work_for(next.offset.value % 5 == 0 ? 60ms : 10ms);
    finish(next);
    own = false;
  };
  const auto first_pool = make_pool(handler);
  const auto second_pool = make_pool(handler);
  const auto first = feed(first_pool);
  AWAIT(handled > 50);
  const auto second = feed(second_pool);
  AWAIT(open_partitions(second).size() == 2);
  must(first.stop());
  AWAIT(open_partitions(second).size() == 4 && is_done_at(second, offsets(4, 250)));
  BOOST_TEST(has_finished_once_in_order(1000));
  BOOST_TEST(overlaps == 0);
}

BOOST_AUTO_TEST_CASE(a_restart_repeats_none_of_the_records_behind_one_that_waits) {
  make_keyed(1, 12'001, 12'001);
  run_with_waiting_key("0", 12'000);
  CHECK_SAME(committed(), offsets{0});
  BOOST_TEST(kafka.commit_metadata(options.group_id, {topic, 0}).size() < 150U);
  run_with_waiting_key("0", 12'000); // A member that finishes nothing keeps the set.
  CHECK_SAME(read_rest(), offsets{0});
  CHECK_SAME(committed(), offsets{12'001});
  BOOST_TEST(kafka.commit_metadata(options.group_id, {topic, 0}).starts_with("weir1;"));
}

BOOST_AUTO_TEST_CASE(a_waiting_key_with_more_records_than_memory_and_metadata_hold_delays_no_other) {
  make_keyed(1, 30'000, 3, std::string(100, 'x'));
  options.memory_budget = 256U << 10U;
  run_with_waiting_key("0", 20'000);
  std::atomic<bool> is_out = true;
  const auto workers = make_pool([&](const text_record& next) {
    return next.key == "0" && is_out ? verdict::try_later("away", 600ms) : finish(next);
  });
  const auto consumer = feed(workers);
  kafka.produce(topic, {{"late", "1"}});
  AWAIT(handled == 20'001);
  BOOST_TEST(bytes_held(consumer) <= options.memory_budget);
  is_out = false;
  AWAIT(is_done_at(consumer, {30'001}));
  BOOST_TEST(has_finished_once_in_order(30'001));
}

BOOST_FIXTURE_TEST_CASE(a_lower_limit_of_the_broker_holds_records_back_and_still_repeats_nothing, low_limit_fixture) {
  make_keyed(1, 6000, 6000);
  options.batch_size = 20;
  {
    const auto workers = make_pool([&](const text_record& next) {
      eventually([&] { return log.has("commits keep to 256 bytes"); });
      return next.offset.value % 10 == 0 ? verdict::try_later("away", 1h) : finish(next);
    });
    const auto consumer = feed(workers);
    AWAIT(handled > 100 && consumer.status().gauges.busy_workers == 0);
    BOOST_TEST(holds_for(300ms, [&] { return handled < 2000; }));
    must(consumer.stop());
    BOOST_TEST(consumer.status().counters.failed_commits == 0U);
  }
  BOOST_TEST(std::ssize(read_rest()) == 6000 - handled);
}

BOOST_AUTO_TEST_CASE(a_done_set_that_is_damaged_or_from_elsewhere_skips_no_record) {
  const auto metadata = leave_done_set();
  auto damaged = metadata;
  auto& letter = damaged.at(damaged.find(";crc=") - 3);
  letter = letter == 'A' ? 'B' : 'A';
  for (const auto& [position, text] : {std::pair{0, damaged}, {5, metadata}, {0, metadata.substr(0, 60)}}) {
    kafka.commit(options.group_id, {topic, 0}, position, text);
    CHECK_SAME(read_rest(), range(position, 100));
  }
  BOOST_TEST(contains(log.text(), "that list is not used, so they come again: it is damaged"));
  kafka.commit(options.group_id, {topic, 0}, 0, metadata);
  BOOST_TEST(read_rest().size() == 10U);
  options.group_id = unique_name("group");
  kafka.commit(options.group_id, {topic, 0}, 0, metadata);
  CHECK_SAME(read_rest(), range(0, 100));
}

BOOST_AUTO_TEST_CASE(a_reset_a_seek_and_a_replay_to_the_same_offset_void_the_done_set) {
  const auto metadata = leave_done_set();
  kafka.commit(options.group_id, {topic, 0}, 0);
  CHECK_SAME(read_rest(), range(0, 100));

  kafka.commit(options.group_id, {topic, 0}, 0, metadata);
  {
    const sink holder{system, reaction::hold};
    const auto consumer = spawn(holder);
    AWAIT(holder.count() > 0);
    must(consumer.pause());
    must(consumer.seek({topic, 0}, offset{0}));
    BOOST_TEST(kafka.commit_metadata(options.group_id, {topic, 0}).starts_with("weir1;"));
    must(consumer.stop());
  }
  CHECK_SAME(read_rest(), range(0, 100));

  kafka.commit(options.group_id, {topic, 0}, 0, metadata);
  options.replay = "again";
  CHECK_SAME(read_rest(), range(0, 100));
}

BOOST_AUTO_TEST_CASE(a_replay_brings_the_records_of_the_done_set_that_it_names_and_no_others) {
  leave_done_set();
  seen.clear();
  handled = 0;
  const auto workers = make_pool(
      [&](const text_record& next) { return next.key == "0" ? verdict::try_later("away", 1h) : finish(next); });
  const auto consumer = feed(workers);
  AWAIT(all_in_state(consumer, partition_state::retrying));
  must(consumer.apply(replay_request{{{{topic, 0}, place::at(offset{41}), place::at(offset{46})}}}));
  AWAIT(handled >= 5);
  must(consumer.stop());
  BOOST_TEST(has_finished_once_in_order(5));
  BOOST_TEST(read_rest().size() == 10U);
}

BOOST_AUTO_TEST_CASE(a_bounded_read_ends_although_a_key_with_a_long_backlog_waits_several_times) {
  make_keyed(1, 36'000, 2, std::string(100, 'x'));
  options.memory_budget = 256U << 10U;
  options.until_end = true;
  const auto workers = make_pool([&](const text_record& next, const attempt& current) {
    if (next.offset.value == 0 && handled < 18'000)
      return verdict::try_later("away", 600ms);
    return next.offset.value == 4000 && current.number == 1 ? verdict::retry_after(1s) : finish(next);
  });
  const auto consumer = feed(workers);
  AWAIT(handled == 36'000);
  must(consumer.wait());
  BOOST_TEST(has_finished_once_in_order(36'000));
}

BOOST_AUTO_TEST_CASE(records_that_waited_before_a_restart_are_not_taken_for_an_outage) {
  make_keyed(1, 400, 400);
  const auto handler = [&](const text_record& next) {
    return next.offset.value < 400 && next.offset.value % 5 == 0 ? verdict::try_later("away") : finish(next);
  };
  settings.workers = 1;
  for (const auto count : {320, 321}) {
    const auto workers = make_pool(handler);
    const auto consumer = feed(workers);
    AWAIT(handled == count);
    must(consumer.stop());
    kafka.produce(topic, {{"late", "k"}});
  }
  BOOST_TEST(!log.has("nearly all records fail"));
}

BOOST_AUTO_TEST_CASE(a_done_set_of_a_replaced_topic_skips_no_record) {
  const auto metadata = leave_done_set();
  for (const auto time : {std::int64_t{0}, std::int64_t{1'700'000'000'000}}) {
    kafka.delete_topic(topic);
    kafka.create_topic(1, topic, 1, {{"retention.ms", "-1"}});
    kafka.produce(topic, std::vector<input>(100, {"value", "0", 0, time}));
    kafka.commit(options.group_id, {topic, 0}, 0, metadata);
    CHECK_SAME(read_rest(), range(0, 100));
  }
}

BOOST_AUTO_TEST_CASE(a_node_that_stops_reports_its_records_in_hand_and_hands_back_the_rest) {
  make_keyed(1, 3, 1);
  other_node source;
  other_node guest;
  std::atomic<bool> has_begun = false;
  const auto plain = [&](const text_record& next) { return finish(next); };
  const auto workers =
      must(spawn_pool<std::string, std::string>(source.system, {.workers = 0, .logger = log.logger()}, plain));
  const join_options joining{.address = std::to_string(must(workers.listen("0"))), .logger = log.logger()};
  const auto consumer = must(spawn_consumer<std::string, std::string>(source.system, options));
  workers.read(consumer);
  const auto leaving = join_pool<std::string, std::string>(
      guest.system, joining, [&](const text_record& next, const std::stop_token& stop) {
        has_begun = true;
        eventually([&] { return stop.stop_requested(); });
        work_for(200ms); // The other node could do the whole key meanwhile.
        return finish(next);
      });
  AWAIT(has_begun.load());
  const auto staying = join_pool<std::string, std::string>(guest.system, joining, plain);
  AWAIT(consumer.status().gauges.nodes == 2);
  leaving.request_stop();
  must(leaving.wait());
  AWAIT(is_done_at(consumer, {3}));
  BOOST_TEST(has_finished_once_in_order(3));
}

BOOST_AUTO_TEST_CASE(a_handler_that_gives_up_at_a_stop_uses_no_attempt) {
  make_keyed(1, 1, 1);
  options.dead_letter_topic = kafka.create_topic(1);
  options.max_attempts = 1;
  std::atomic<bool> has_begun = false;
  const auto workers =
      make_pool([&](const text_record& /*next*/, std::stop_token stop) { // NOLINT(performance-unnecessary-value-param)
        has_begun = true;
        eventually([&] { return stop.stop_requested(); });
        throw std::runtime_error{"cancelled"};
      });
  const auto consumer = feed(workers);
  AWAIT(has_begun.load());
  must(consumer.stop());
  CHECK_SAME(committed(), offsets{0});
  BOOST_TEST(read_topic(options.dead_letter_topic).empty());
}

BOOST_AUTO_TEST_CASE(a_pool_with_output_finishes_the_gaps_so_that_a_stop_repeats_nothing_and_keeps_the_order) {
  make_keyed(1, 400, 20);
  const sink last{system};
  for (const auto until : {100, 400}) {
    const auto workers = make_pool([&](const text_record& next, output<std::string, std::string>& out) {
      work_for(next.key == "3" ? 30ms : 2ms);
      out.emit(next.key, next.value);
      return finish(next);
    });
    workers.deliver_to(last.handle());
    const auto consumer = feed(workers);
    AWAIT(handled >= until);
    must(consumer.stop());
  }
  BOOST_TEST(has_finished_once_in_order(400));
  CHECK_SAME(last.seen(), range(0, 400));
}

BOOST_AUTO_TEST_CASE(the_last_of_two_pools_repeats_nothing) {
  make_keyed(1, 600, 20);
  for (const auto until : {150, 600}) {
    const auto first = make_pool(
        [](const text_record& next, output<std::string, std::string>& out) { out.emit(next.key, next.value); });
    const auto second = make_pool([&](const text_record& next) {
      work_for(next.key == "3" ? 30ms : 2ms);
      return finish(next);
    });
    second.read(first);
    const auto consumer = feed(first);
    AWAIT(handled >= until);
    must(consumer.stop());
  }
  BOOST_TEST(has_finished_once_in_order(600));
}

BOOST_AUTO_TEST_CASE(a_record_has_its_dead_letter_although_a_later_pool_finishes_another_part_of_it) {
  make_keyed(1, 20, 20);
  options.dead_letter_topic = kafka.create_topic(1);
  using texts = output<std::string, std::string>;
  const auto first = make_pool([](const text_record& next, texts& out) {
    out.emit(next.key, "bad");
    out.emit(next.key, "good");
  });
  const auto second = make_pool([](const text_record& next, texts& out) {
    out.emit(next.key, next.value);
    return next.value == "bad" ? verdict::reject("never") : verdict::done();
  });
  const auto third = make_pool([&](const text_record& next) {
    work_for(next.offset.value == 0 ? 200ms : 0ms); // The poller collects the others meanwhile.
    return finish(next);
  });
  third.read(second);
  second.read(first);
  const auto consumer = feed(first);
  AWAIT(is_done_at(consumer, {20}));
  BOOST_TEST(read_topic(options.dead_letter_topic).size() == 20U);
}

BOOST_AUTO_TEST_CASE(a_stop_repeats_nothing_for_a_pool_or_an_actor_in_a_broadcast) {
  make_keyed(1, 200, 20);
  options.fan_out = fan_out::broadcast;
  const sink other{system};
  const auto workers = make_pool([&](const text_record& next) {
    work_for(10ms);
    return finish(next);
  });
  const auto consumer = must(try_spawn());
  must(consumer.pause());
  workers.read(consumer);
  consumer.deliver_to(other.handle());
  must(consumer.resume());
  AWAIT(handled > 0);
  must(consumer.stop());
  BOOST_TEST(std::cmp_equal(other.count(), committed().at(0)));
  BOOST_TEST(has_finished_once_in_order(static_cast<int>(other.count())));
}

BOOST_AUTO_TEST_CASE(the_example_notify_sends_each_notification_once_across_deploys) {
  make_keyed(1, 600, 200);
  const auto words = example_words("notify", {"--work", "20ms", "--fail", "5"});
  std::size_t sent = 0;
  for (int deploy = 0; deploy < 2; ++deploy) {
    process service{words};
    service.read_lines(100);
    service.signal(SIGTERM);
    const auto ended = service.finish();
    BOOST_TEST(ended.status == 0, ended.errors);
    sent += lines_of(ended.output).size();
  }
  const auto last = run(example_words("notify", {"--work", "1ms", "--until-end"}));
  BOOST_TEST(sent + lines_of(last.output).size() == 600U, last.errors);
}

BOOST_AUTO_TEST_SUITE_END()
