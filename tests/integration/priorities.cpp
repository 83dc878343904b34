// SPDX-License-Identifier: Apache-2.0

#include "support/totals_fixture.hpp"

#include <weir/weir.hpp>

using namespace weir;
using namespace weir::test;

namespace {

/// `low` has 8 partitions, and `high` has 1.
struct level_fixture : fixture {
  level_fixture() {
    kafka.create_topic(8, low);
    kafka.create_topic(1, high);
    options.priorities = {{low, 1}, {high, 3}};
    options.batch_size = 10;
  }

  void fill(std::int64_t each) {
    kafka.fill(low, 8, each / 8);
    kafka.fill(high, 1, each);
  }

  /// The percentage of `high` among `count` records, after the first `skipped`.
  [[nodiscard]] double high_share(const sink& receiver, std::size_t skipped, std::size_t count) const {
    std::vector<bool> is_high;
    for (const auto& next : receiver.deliveries())
      is_high.insert(is_high.end(), next.records.size(), next.source.topic == high);
    BOOST_REQUIRE(is_high.size() >= skipped + count);
    const auto first = is_high.begin() + static_cast<std::ptrdiff_t>(skipped);
    return 100.0 * static_cast<double>(std::count(first, first + static_cast<std::ptrdiff_t>(count), true)) /
           static_cast<double>(count);
  }

  /// Holds the first batches until both topics are fetched, so that no share depends on which was first.
  text_consumer spawn_with_backlog(const sink& holder) {
    auto running = spawn(holder);
    AWAIT(std::ranges::count_if(running.status().partitions,
                                [](const partition_status& next) { return next.bytes > 0; }) == 9);
    return running;
  }

  std::string base = unique_name("jobs");
  std::string low = base + "-0";
  std::string high = base + "-1";
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(priorities, level_fixture)

BOOST_AUTO_TEST_CASE(the_producer_routes_by_a_function_to_the_topics_of_the_levels) {
  const auto level_of = [](const amount& next) { return next.value.value_or(0) / 100; };
  const auto writer = must(spawn_producer(
      system, {.brokers = kafka.address(),
               .interceptors = {route_by_priority<std::string, std::int64_t>(level_topics(base, 2), level_of)}}));
  using sum = outgoing<std::string, std::int64_t>;
  must(writer.send(record_set{}.add(sum{"small", 5}).add(sum{"large", 150})));
  BOOST_TEST(
      fails_with(writer.send(sum{"huge", 250}), errc::invalid_option, "its priority is 2, but the levels are 0 to 1"));
  BOOST_TEST(*read_topic(low).at(0).key == "small");
  BOOST_TEST(*read_topic(high).at(0).key == "large");
}

BOOST_AUTO_TEST_CASE(shares_follow_the_weights_and_not_the_partitions_and_the_rest_goes_to_who_is_left) {
  fill(4000);
  const sink receiver{system, reaction::hold};
  const auto running = spawn_with_backlog(receiver);
  receiver.open();
  AWAIT(receiver.count() == 8000U);
  BOOST_TEST(std::abs(high_share(receiver, 200, 4000) - 75) < 3);
}

BOOST_AUTO_TEST_CASE(strict_mode_leaves_a_lower_topic_only_its_least_share) {
  fill(4000);
  options.priority_mode = priority_mode::strict;
  for (const auto least : {0, 10}) {
    options.least_share = least;
    options.group_id = unique_name("group");
    const sink receiver{system, reaction::hold};
    const auto running = spawn_with_backlog(receiver);
    receiver.open();
    AWAIT(receiver.count() == 8000U);
    BOOST_TEST(std::abs(high_share(receiver, 200, 3500) - (100 - least)) < 1);
  }
}

BOOST_AUTO_TEST_CASE(an_urgent_record_passes_a_backlog_that_has_filled_its_budget) {
  kafka.fill(low, 8, 5000, std::string(200, 'x'));
  options.memory_budget = 1U << 20U;
  const sink receiver{system, reaction::hold};
  const auto running = spawn(receiver);
  AWAIT(bytes_held(running) > 200'000 && receiver.deliveries().size() >= 4);
  kafka.produce(high, {{"urgent"}});
  AWAIT(running.status().partitions.back().bytes > 0);
  receiver.open();
  AWAIT(receiver.count() == 40'001U);
  const auto all = receiver.deliveries();
  BOOST_CHECK(std::ranges::find(all, topic_partition{high, 0}, &delivery::source) - all.begin() <= 16);
}

BOOST_AUTO_TEST_CASE(a_command_changes_the_weights_and_a_bad_one_changes_nothing) {
  fill(4000);
  const sink receiver{system, reaction::hold};
  const auto running = spawn_with_backlog(receiver);
  BOOST_TEST(running.apply_json(R"({"action":"SET_WEIGHTS","topics":[{"topic":")" + low + R"(","weight":12}]})").ok);
  BOOST_TEST(fails_with(running.apply(set_weights_request{{{low, 1}, {"other", 1}}}), errc::invalid_command,
                        "'other' is not among"));
  BOOST_TEST(fails_with(running.apply(set_weights_request{{{low, 0}}}), errc::invalid_command, "it takes 1 to"));
  BOOST_CHECK(running.status().priorities == (topic_weights{{low, 12}, {high, 3}}));
  receiver.open();
  AWAIT(receiver.count() == 8000U);
  BOOST_TEST(std::abs(high_share(receiver, 200, 4000) - 20) < 3);
}

BOOST_AUTO_TEST_CASE(a_pool_gets_the_urgent_topic_first_and_a_second_member_takes_over_without_loss) {
  fill(2000);
  options.priority_mode = priority_mode::strict;
  std::mutex mutex;
  std::vector<std::pair<topic_partition, std::int64_t>> handled;
  std::atomic<bool> is_open = false;
  const auto workers = must(spawn_pool<std::string, std::string>(
      system, {.order = pool_order::none, .workers = 2}, [&](const text_record& next) {
        eventually([&] { return is_open.load(); });
        const std::scoped_lock lock{mutex};
        handled.push_back({{next.topic, next.partition}, next.offset.value});
      }));
  const auto count = [&] {
    const std::scoped_lock lock{mutex};
    return handled.size();
  };
  const auto first = must(try_spawn());
  workers.read(first);
  AWAIT(std::ranges::count_if(first.status().partitions, [](const partition_status& next) { return next.bytes > 0; }) ==
        9);
  is_open = true;
  AWAIT(count() == 4000U);
  BOOST_TEST(std::count_if(handled.begin(), handled.begin() + 2000,
                           [&](const auto& next) { return next.first.topic == high; }) > 1700);

  const auto second = must(try_spawn());
  workers.read(second);
  fill(2000);
  AWAIT(!open_partitions(second).empty());
  must(first.stop());
  fill(2000);
  AWAIT(count() >= 12'000U && all_in_state(second, partition_state::caught_up));
  must(second.stop());
  BOOST_TEST(std::set(handled.begin(), handled.end()).size() == 12'000U);
  BOOST_TEST(handled.size() == 12'000U);
}

BOOST_FIXTURE_TEST_CASE(a_region_reads_by_priority_and_stays_exact_when_members_change, totals_fixture) {
  const auto other = kafka.create_topic(2);
  options.topics.clear();
  options.priorities = {{topic, 1}, {other, 5}};
  feed(2000);
  const auto first = spawn_totals();
  AWAIT(first.status().counters.acknowledged == 2000U);
  must(first.apply(set_weights_request{{{topic, 9}}}));
  const auto second = spawn_totals();
  kafka.produce(other, {{int64_bytes(7), "urgent", 0}, {int64_bytes(8), "urgent", 1}});
  feed(2000);
  AWAIT(!open_partitions(second).empty());
  must(first.stop());
  feed(2000);
  wanted["urgent"] = 15;
  AWAIT(open_partitions(second).size() == 6U && stored() == wanted);
}

BOOST_AUTO_TEST_CASE(the_command_reads_by_priority_and_takes_weights_from_ctl) {
  kafka.fill(low, 8, 1, "low");
  kafka.fill(high, 1, 8, "high");
  const std::vector<std::string> words{
      "weir",     "consume",    "-b",        kafka.address(),   "--start-position", "beginning",        "--priority",
      low + "=1", "--priority", high + "=2", "--priority-mode", "strict",           "--control-listen", "127.0.0.1:0"};
  process reader{words};
  const auto port = await_port(reader);
  reader.read_lines(16);
  BOOST_TEST(run({"weir", "ctl", port, "set-weights", "topic=" + low, "weight=7"}).status == 0);
  BOOST_TEST(contains(run({"weir", "ctl", port, "status"}).output, '"' + low + "\":7"));
  BOOST_TEST(run({"weir", "ctl", port, "stop"}).status == 0);
  BOOST_TEST(lines_of(reader.finish().output).size() == 16U);
  const auto refused = run({"weir", "consume", "-b", kafka.address(), "--priority", "jobs=much"});
  BOOST_CHECK(refused.status == 2 && contains(refused.errors, "much"));
}

BOOST_AUTO_TEST_SUITE_END()
