// SPDX-License-Identifier: Apache-2.0
// Regions with time as members come and go, across runs, and with the stages and nodes around them.
#include "store/stores.hpp"
#include "support/other_node.hpp"
#include "timed_fixture.hpp"

#include <weir/runtime/kafka/version.hpp>
#include <weir/weir.hpp>

#include <caf/scoped_actor.hpp>

using namespace weir;
using namespace weir::test;

namespace {

struct timed_group : timed_fixture {
  using timed_fixture::timed_fixture;

  /// A member with a state directory has one of its own.
  region_consumer spawn_member(bool is_on_disk) {
    settings.state_directory = is_on_disk ? rocksdb_in(files.path() + '/' + unique_name("state")) : local_directory{};
    return spawn_timed();
  }

  /// Tasks leave the first member, change in the others, and come back to it.
  void join_reset_and_leave(bool is_on_disk) {
    feed(150);
    const auto first = spawn_member(is_on_disk);
    check_exact();
    const auto all_tasks = first.status().tasks.size();
    const auto second = spawn_member(!is_on_disk);
    feed(100);
    const auto third = spawn_member(is_on_disk);
    AWAIT(!second.status().tasks.empty() && !third.status().tasks.empty());
    feed(100);
    std::ignore = second.apply(reset_request{}); // It may meet a rebalance.
    feed(100);
    check_exact();
    feed(100);
    second.request_stop();
    third.request_stop();
    feed(100);
    must(second.wait());
    must(third.wait());
    AWAIT(first.status().tasks.size() == all_tasks);
    feed(100);
    AWAIT(first.apply(reset_request{}).has_value());
    feed_heartbeats();
    check_exact();
    must(first.stop());
  }
};

/// Counts the records that it gets in each task, and keeps those counts in the checkpoints.
caf::behavior count_in_tasks(const std::shared_ptr<std::atomic<std::int64_t>>& saved_total) {
  const auto counts = std::make_shared<std::map<topic_partition, std::int64_t>>();
  return {[=](const text_batch& records) { (*counts)[records.source()] += std::ranges::distance(records); },
          [](region_drain) {},
          [=](const region_checkpoint& wanted) {
            saved_states saved;
            std::int64_t total = 0;
            for (const auto& [source, at] : wanted.offsets) {
              saved.states[source] = must(to_bytes((*counts)[source]));
              total += (*counts)[source];
            }
            *saved_total = total;
            return saved;
          },
          [=](const region_reset& reset) {
            for (const auto& [source, at] : reset.offsets)
              (*counts)[source] =
                  reset.states.contains(source) ? must(from_bytes<std::int64_t>(reset.states.at(source))) : 0;
          }};
}

} // namespace

BOOST_AUTO_TEST_SUITE(timed_groups)

BOOST_AUTO_TEST_CASE(a_join_behind_a_rekey_is_exact_as_members_come_and_go_in_an_eager_group) {
  timed_group own{graph_kind::join, 6};
  own.options.group_protocol = group_protocol::eager;
  own.options.pollers = 2;
  own.options.batch_size = 3;
  own.workers = 3;
  own.join_reset_and_leave(false);
}

BOOST_AUTO_TEST_CASE(it_is_exact_with_the_fetcher_of_librdkafka_and_a_store_in_postgres) {
  timed_group own{graph_kind::join, 3};
  own.options.fetcher = fetcher::librdkafka;
  own.settings.store = file_or_postgres(in_postgres{}.url);
  own.join_reset_and_leave(true);
}

BOOST_AUTO_TEST_CASE(it_is_exact_under_each_protocol_that_moves_only_some_tasks) {
  for (const auto& [protocol, since] : {std::pair{group_protocol::cooperative, detail::library_version{2, 10, 1}},
                                        {group_protocol::consumer, {2, 12, 0}}}) {
    BOOST_TEST_INFO_SCOPE("protocol " << static_cast<int>(protocol));
    timed_group own{graph_kind::join, 3};
    own.options.group_protocol = protocol;
    own.options.batch_size = 7;
    own.workers = 2;
    if (protocol == group_protocol::consumer)
      own.options.properties.clear(); // The broker decides the heartbeats.
    if (detail::kafka::loaded_version() >= since)
      own.join_reset_and_leave(protocol == group_protocol::cooperative);
    else
      BOOST_TEST(fails_with(own.try_region(), errc::unsupported, "needs librdkafka " + to_string(since)));
  }
}

BOOST_AUTO_TEST_CASE(until_end_leaves_windows_open_across_a_rekey_and_close_at_end_closes_them) {
  timed_fixture own{graph_kind::join, 3};
  own.options.pollers = 2;
  for (const auto count : {200, 0, 200}) {
    own.feed(count);
    must(own.run_to_end());
    own.check_exact();
  }
  BOOST_TEST(own.log.has("open windows included"));
  own.feed(100);
  own.settings.close_at_end = true;
  must(own.run_to_end());
  own.add_heartbeats(); // Only the rig gets them.
  own.check_exact();
}

BOOST_AUTO_TEST_CASE(two_members_reach_the_end_together_across_a_rekey) {
  timed_fixture own{graph_kind::join, 2};
  own.feed(300);
  own.options.until_end = true;
  const auto first = own.spawn_timed();
  const auto second = own.spawn_timed();
  own.check_exact();
  AWAIT(first.status().state == consumer_state::ended && second.status().state == consumer_state::ended);
  BOOST_TEST(succeeds(first.wait()));
  BOOST_TEST(succeeds(second.wait()));
  own.check_exact();
}

BOOST_AUTO_TEST_CASE(a_reset_to_the_initial_state_starts_the_clocks_anew_and_writes_all_again) {
  timed_fixture own{graph_kind::merge, 2};
  own.feed(300);
  own.feed_heartbeats();
  const auto running = own.spawn_timed();
  auto results = own.wanted();
  own.check_output(results);
  must(running.apply(reset_to_initial_request{}));
  for (const auto& [key, values] : own.wanted())
    results[key].insert(results[key].end(), values.begin(), values.end());
  own.check_output(results);
}

BOOST_AUTO_TEST_CASE(an_actor_and_a_remote_stage_behind_without_time_get_each_record_once) {
  timed_fixture own{graph_kind::rekey, 2};
  other_node host;
  other_node guest;
  const auto saved_total = std::make_shared<std::atomic<std::int64_t>>();
  const region graph{own.settings};
  const auto plain = own.add_inputs(graph).without_time();
  plain.deliver_to("counter", [&] { return host.system.spawn(count_in_tasks, saved_total); });
  plain
      .per_key<std::int64_t>({.name = "numbers", .is_remote = true},
                             [](const text_record& next, std::int64_t& count, output<std::string, std::string>& out) {
                               out.emit(next.key, std::to_string(++count));
                             })
      .to_topic(own.output);
  own.feed(200);
  const auto running = must(spawn_region(host.system, own.options, graph));
  const auto address = "localhost:" + std::to_string(must(running.listen("0")));
  const auto node = join_region(guest.system, {.address = address, .logger = own.log.logger()}, graph);
  AWAIT(*saved_total > 0);
  own.feed(100);
  must(running.apply(reset_request{}));
  own.feed_heartbeats();
  AWAIT(*saved_total == 300);
  must(running.stop());
  BOOST_TEST(saved_total->load() == 300);
  const auto written = own.read_topic(own.output);
  BOOST_TEST(written.size() == 300U);
  for (std::map<std::string, int> counts; const auto& next : written)
    BOOST_TEST_REQUIRE(next.value.value() == std::to_string(++counts[next.key.value()]));
}

BOOST_AUTO_TEST_CASE(the_status_over_the_control_port_says_what_each_clock_waits_for) {
  timed_fixture own{graph_kind::merge, 1};
  own.kafka.produce(own.left.topic, {{"a:1", "key", 0, hour_of_yesterday() + 5000}});
  own.kafka.produce(own.right.topic, {{"a:2", "key", 0, hour_of_yesterday() + 9000}});
  other_node host;
  const auto running = must(spawn_region(host.system, own.options, own.make_graph(own.settings)));
  AWAIT(all_tasks_await(running, own.left.topic) && running.status().gauges.timers == 1);
  other_node guest;
  const auto control = must(connect(guest.system, "localhost:" + std::to_string(must(publish(running.actor(), "0")))));
  std::vector<task_status> tasks;
  caf::scoped_actor self{guest.system};
  detail::seam::request(self, control, 60s, status_request{})
      .receive([&](const consumer_status& status) { tasks = status.tasks; }, [](const caf::error& /*reason*/) {});
  BOOST_REQUIRE(tasks.size() == 1);
  BOOST_CHECK(tasks == running.status().tasks);
  BOOST_TEST(tasks[0].watermark.value().time_since_epoch().count() == hour_of_yesterday() + 3000);
  BOOST_TEST(contains(must(ask(control, R"({"action":"STATUS"})", 60s)).text,
                      "its clock waits for a later record of " + own.left.topic + "[0]"));
}

BOOST_AUTO_TEST_SUITE_END()
