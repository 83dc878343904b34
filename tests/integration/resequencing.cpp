// SPDX-License-Identifier: Apache-2.0

#include "support/totals_fixture.hpp"

#include <weir/weir.hpp>

#include <csignal>
#include <random>

using namespace weir;
using namespace weir::test;

namespace {

std::int64_t place_of(const text_record& next) {
  return std::stoll(*next.value);
}

bool comes_first(const text_record& left, const text_record& right) {
  return place_of(left) < place_of(right);
}

offsets places_in(const std::vector<text_record>& records) {
  offsets all;
  std::ranges::transform(records, std::back_inserter(all), place_of);
  return all;
}

offsets places_in(const sink& receiver) {
  offsets all;
  for (const auto& next : receiver.deliveries())
    all = all + places_in(next.records);
  return all;
}

struct order_fixture : fixture {
  /// Writes the numbers from `first` to before `end`, shuffled, to all partitions.
  void scatter(std::int64_t first, std::int64_t end, std::size_t padding = 0) {
    auto numbers = range(first, end);
    std::ranges::shuffle(numbers, std::mt19937{static_cast<std::uint32_t>(end)});
    std::vector<input> records;
    for (const auto number : numbers)
      records.push_back({std::to_string(number) + std::string(padding, ' '), "key",
                         static_cast<std::int32_t>(number % partition_count)});
    kafka.produce(topic, records);
  }

  template <class Function>
  resequencer<std::string, std::string> make_order(const sink& receiver, Function function) {
    auto spawned = must(spawn_resequencer<std::string, std::string>(system, settings, function));
    spawned.deliver_to(receiver.handle());
    return spawned;
  }

  text_consumer feed(const auto& target) {
    auto spawned = must(try_spawn());
    target.read(spawned);
    return spawned;
  }

  resequence_options settings{.timeout = 1h, .logger = log.logger()};
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(resequencing, order_fixture)

BOOST_AUTO_TEST_CASE(a_batch_is_sorted_across_partitions_and_committed_only_when_the_next_stage_has_it) {
  make_topic(3);
  scatter(0, 300);
  options.batch_size = 5;
  settings.size = 300;
  const sink receiver{system, reaction::hold};
  const auto order = make_order(receiver, comes_first);
  const auto running = feed(order);
  AWAIT(receiver.count() == 300U);
  CHECK_SAME(places_in(receiver), range(0, 300));
  must(running.commit());
  CHECK_SAME(committed(), offsets(3, 0));
  receiver.open();
  must(running.stop());
  CHECK_SAME(committed(), offsets(3, 100));
}

BOOST_AUTO_TEST_CASE(a_budget_that_is_smaller_than_the_batch_does_not_deadlock) {
  make_topic(2);
  scatter(0, 1000, 1000);
  options.memory_budget = 128U << 10U;
  options.until_end = true;
  settings.size = 1000;
  settings.timeout = 20ms;
  const sink receiver{system};
  const auto order = make_order(receiver, comes_first);
  must(feed(order).wait());
  BOOST_TEST(receiver.count() == 1000U);
}

BOOST_AUTO_TEST_CASE(a_rebalance_and_a_stop_flush_what_waits) {
  make_topic(2);
  scatter(0, 100);
  const sink receiver{system};
  const auto order = make_order(receiver, place_of);
  options.group_protocol = group_protocol::eager;
  const auto first = feed(order);
  const auto holds_all = [](const partition_status& next) {
    return next.position == offset{50} && next.state == partition_state::waiting_for_receiver;
  };
  AWAIT(std::ranges::count_if(first.status().partitions, holds_all) == 2);
  BOOST_TEST(receiver.count() == 0U);
  const auto second = feed(order);
  AWAIT(open_partitions(second).size() == 1U && open_partitions(first).size() == 1U);
  CHECK_SAME(places_in(receiver), range(0, 100));
  kafka.produce(topic, {{"200", "key", 0}, {"201", "key", 1}});
  AWAIT(bytes_held(first) > 0 && bytes_held(second) > 0);
  must(first.stop());
  must(second.stop());
  BOOST_TEST(receiver.count() == 102U);
  CHECK_SAME(committed(), offsets(2, 51));
}

BOOST_AUTO_TEST_CASE(a_record_that_the_next_stage_refuses_comes_again_and_is_not_dropped_as_late) {
  make_topic(2);
  scatter(0, 40);
  options.until_end = true;
  settings.timeout = 500ms;
  settings.on_late = on_late::drop;
  const sink receiver{system, [refusals = 1](const delivery& next) mutable {
                        return place_of(next.records.front()) == 7 && refusals-- > 0 ? reaction::refuse
                                                                                     : reaction::acknowledge;
                      }};
  const auto order = make_order(receiver, place_of);
  must(feed(order).wait());
  BOOST_TEST(std::ranges::count(places_in(receiver), 7) == 2);
  CHECK_SAME(committed(), offsets(2, 20));
}

BOOST_AUTO_TEST_CASE(late_and_unnumbered_records_become_dead_letters_and_interceptors_run_once) {
  make_topic(1);
  options.dead_letter_topic = kafka.create_topic(1);
  options.on_malformed = on_malformed::dead_letter;
  options.interceptors = {[](raw_message& next) { return (*next.value += '0', true); }};
  settings.timeout = 10ms;
  settings.on_late = on_late::reject;
  const sink receiver{system};
  const auto order = make_order(
      receiver, [](const text_record& next) { return next.key ? std::optional{place_of(next)} : std::nullopt; });
  const auto running = feed(order);
  kafka.produce(topic, {{"5", "key"}});
  AWAIT(receiver.count() == 1U);
  kafka.produce(topic, {{"3", "key"}, {"9"}, {"6", "key"}});
  AWAIT(is_done_at(running, {4}));
  CHECK_SAME(places_in(receiver), (offsets{50, 60}));
  CHECK_SAME(places_in(read_topic(options.dead_letter_topic)), (offsets{3, 9}));
}

BOOST_AUTO_TEST_CASE(it_stands_between_two_pools) {
  make_topic(3);
  scatter(0, 600);
  options.until_end = true;
  options.batch_size = 7;
  settings.size = 600;
  offsets handled;
  const auto before =
      must(spawn_pool<std::string, std::string>(system, {.order = pool_order::none, .workers = 4},
                                                [](const text_record& next, output<std::string, std::string>& out) {
                                                  out.emit(next.key, std::to_string(place_of(next) * 3));
                                                }));
  const auto order = must(spawn_resequencer<std::string, std::string>(system, settings, comes_first));
  const auto after =
      must(spawn_pool<std::string, std::string>(system, {.order = pool_order::partition}, [&](const text_record& next) {
        handled.push_back(place_of(next) / 3);
      }));
  after.read(order);
  order.read(before);
  must(feed(before).wait());
  BOOST_REQUIRE(handled.size() == 600U);
  for (std::int64_t partition = 0; partition < 3; ++partition) {
    auto part = handled;
    std::erase_if(part, [partition](std::int64_t number) { return number % 3 != partition; });
    BOOST_TEST(std::ranges::is_sorted(part));
  }
  CHECK_SAME(committed(), offsets(3, 200));
}

BOOST_AUTO_TEST_CASE(in_a_region_it_takes_more_batches_than_the_credit_and_a_barrier_flushes_a_chain) {
  make_topic(2);
  scatter(0, 200);
  options.batch_size = 2;
  const auto written = kafka.create_topic(1);
  const scratch_dir files;
  const region graph{{.store = files.path() + "/store.db", .checkpoint_period = 10min}};
  std::atomic<int> read = 0;
  graph.input<std::string, std::string>()
      .transform({"count"},
                 [&](const text_record& next, output<std::string, std::string>& out) {
                   ++read;
                   out.emit(next.key, next.value);
                 })
      .resequence("down", {.size = 1000, .timeout = 1h, .reverse = true}, comes_first)
      .resequence("up", settings, place_of)
      .to_topic(written);
  const auto running = must(spawn_region(system, options, graph));
  AWAIT(read == 200);
  must(running.commit());
  CHECK_SAME(places_in(read_topic(written)), range(0, 200));
  BOOST_TEST(running.status().counters.resets == 0U);
}

BOOST_FIXTURE_TEST_CASE(a_region_with_a_resequencer_stays_exact_through_resets_and_rebalances, totals_fixture) {
  output = kafka.create_topic(2);
  const region graph{settings};
  graph.input<std::string, std::int64_t>()
      .resequence("order", {.timeout = 20ms}, [](const amount& next) { return next.value; })
      .per_key<std::int64_t>({"totals"}, add_up)
      .to_topic(output);
  const auto first = must(spawn_region(system, options, graph));
  {
    const steady_feed feeding{*this};
    await_progress();
    must(first.apply(reset_request{}));
    const auto second = must(spawn_region(system, options, graph));
    AWAIT(!open_partitions(second).empty());
    await_progress();
    must(second.stop());
    await_progress();
  }
  check_exact();
}

BOOST_AUTO_TEST_CASE(options_of_the_other_mode_are_refused) {
  BOOST_TEST(fails_with(spawn_resequencer<std::string, std::string>(system, {.reverse = true}, place_of),
                        errc::invalid_option, "reverse is for batch mode"));
  BOOST_TEST(fails_with(spawn_resequencer<std::string, std::string>(system, {.size = 0}, place_of),
                        errc::invalid_option, "size: 0"));
  make_topic(1);
  const scratch_dir files;
  const region graph{{.store = files.path() + "/store.db"}};
  graph.input<std::string, std::string>().resequence("order", {.on_late = on_late::drop}, comes_first).to_topic(topic);
  BOOST_TEST(
      fails_with(spawn_region(system, options, graph), errc::invalid_option, "'order': on_late is for stream mode"));
}

BOOST_AUTO_TEST_CASE(the_example_loses_nothing_that_it_holds_when_it_is_killed) {
  make_topic(3);
  scatter(0, 3000);
  const auto written = kafka.create_topic(1);
  const auto start = [&](const std::string& timeout) {
    return example_words("resequence",
                         {"--output", written, "--gap-timeout", timeout, "-e", "-X", "auto.commit.interval.ms=100"});
  };
  const process holder{start("1h")};
  AWAIT(committed() == offsets(3, 0));
  BOOST_TEST(holds_for(500ms, [&] { return committed() == offsets(3, 0); }));
  holder.signal(SIGKILL);
  const auto result = run(start("3s"));
  BOOST_TEST(result.status == 0, result.errors);
  CHECK_SAME(places_in(read_topic(written)), range(0, 3000));
}

BOOST_AUTO_TEST_SUITE_END()
