// SPDX-License-Identifier: Apache-2.0
// Pools whose workers are in this process.
#include "support/other_node.hpp"
#include "support/pool_fixture.hpp"

using namespace weir;
using namespace weir::test;

namespace {

using texts = output<std::string, std::string>;

} // namespace

BOOST_FIXTURE_TEST_SUITE(pools, pool_fixture)

BOOST_AUTO_TEST_CASE(each_order_holds_and_keeps_as_many_workers_busy_as_it_can) {
  make_keyed(2, 1000, 20);
  options.until_end = true;
  options.batch_size = 50;
  for (const auto& [order, width] :
       {std::pair{pool_order::partition, 2}, {pool_order::key, 8}, {pool_order::none, 8}}) {
    settings.order = order;
    options.group_id = unique_name("group");
    seen.clear();
    std::atomic<int> arrived = 0;
    const auto workers = make_pool([&, by_key = order == pool_order::key, wanted = width](const text_record& next) {
      ++arrived;
      eventually([&] { return arrived >= wanted; }); // The first ones wait for each other.
      note(std::to_string(next.partition) + (by_key ? ' ' + *next.key : ""), next);
    });
    const auto begun = std::chrono::steady_clock::now();
    must(feed(workers).wait());
    BOOST_CHECK(std::chrono::steady_clock::now() - begun < 60s);
    BOOST_TEST(arrived == 2000);
    for (const auto& [sequence, order_seen] : seen)
      BOOST_TEST((order == pool_order::none || std::ranges::is_sorted(order_seen)));
    CHECK_SAME(committed(), offsets(2, 1000));
  }
}

BOOST_AUTO_TEST_CASE(an_actor_system_ends_just_after_a_pool_of_the_most_workers_and_leaves_no_copy_of_the_handler) {
  const auto shared = std::make_shared<int>();
  for (int round = 0; round < 10; ++round) {
    const auto node = std::make_unique<other_node>();
    must(spawn_pool<std::string, std::string>(node->system, {.workers = 1000}, [shared](const text_record&) {}));
  }
  BOOST_TEST(shared.use_count() == 1);
}

BOOST_AUTO_TEST_CASE(a_slow_key_holds_up_only_itself_and_the_commit) {
  make_keyed(1, 5000, 10);
  options.batch_size = 100;
  std::atomic<bool> is_slow = true;
  const auto workers = make_pool([&](const text_record& next) {
    if (next.offset.value == 13)
      eventually([&] { return !is_slow; });
    note(*next.key, next);
  });
  const auto consumer = feed(workers);
  AWAIT(handled == 4501);
  must(consumer.commit());
  BOOST_TEST(committed().at(0) <= 13);
  is_slow = false;
  AWAIT(is_done_at(consumer, {5000}));
  must(consumer.stop());
  BOOST_TEST((std::ranges::is_sorted(seen["3"]) && handled == 5000));
}

BOOST_AUTO_TEST_CASE(a_failing_key_is_retried_alone_and_then_dead_lettered) {
  make_keyed(1, 200, 10);
  options.dead_letter_topic = kafka.create_topic(1);
  options.max_attempts = 3;
  std::atomic<bool> is_out = true;
  const auto workers = make_pool([&](const text_record& next) {
    if (next.offset.value == 5 && is_out)
      return verdict::try_later("away");
    note(*next.key, next);
    if (next.offset.value == 13)
      throw std::runtime_error{"thirteen"};
    return next.offset.value == 27 ? verdict::reject("never") : verdict::done();
  });
  const auto consumer = feed(workers);
  AWAIT(handled == 182 && contains(consumer.status().partitions.at(0).detail, "offset 5 is tried again: away"));
  is_out = false;
  AWAIT(is_done_at(consumer, {200}));
  must(consumer.stop());
  BOOST_TEST((handled == 202 && std::ranges::is_sorted(seen["3"]) && std::ranges::is_sorted(seen["5"])));
  auto letters = read_topic(options.dead_letter_topic);
  BOOST_REQUIRE(letters.size() == 2U);
  std::ranges::sort(letters, {}, [](const text_record& next) { return next.headers.at(2).value; });
  BOOST_CHECK(letters[0].headers.at(2).value == "13" && letters[0].headers.back().value == "3" &&
              letters[1].headers.at(2).value == "27");
}

BOOST_AUTO_TEST_CASE(results_go_on_in_input_order_and_acks_carry_through_stages_that_give_several_or_none) {
  make_keyed(1, 900, 7);
  use_batches_of(100);
  const auto first = make_pool([](const text_record& next, texts& out) {
    for (std::int64_t copy = 0; copy < next.offset.value % 3; ++copy)
      out.emit(std::to_string(copy), std::to_string(next.offset.value * 10 + copy));
  });
  settings.order = pool_order::none;
  const auto second = make_pool([](const text_record& next, texts& out) { out.emit(next.key, next.value); });
  second.read(first);
  const auto consumer = feed(first);
  AWAIT(all_in_state(consumer, partition_state::no_receiver));
  BOOST_TEST(contains(consumer.status().partitions.at(0).detail, "has no next stage"));
  const sink last{system, reaction::hold};
  second.deliver_to(last.handle());
  AWAIT(last.deliveries().size() > 1);
  BOOST_TEST(is_done_at(consumer, {0}));
  last.open();
  AWAIT(is_done_at(consumer, {900}));
  offsets values;
  for (const auto& next : last.deliveries())
    for (const auto& derived : next.records)
      values.push_back(derived.offset.value == std::stoll(*derived.value) / 10 ? std::stoll(*derived.value) : -1);
  BOOST_TEST((values.size() == 900 && values.front() == 10 && std::ranges::is_sorted(values)));
}

BOOST_AUTO_TEST_CASE(a_stop_takes_back_what_no_worker_has_begun) {
  make_keyed(1, 20'000, 1);
  options.batch_size = 10;
  const auto workers = make_pool([&](const text_record& next) {
    holds_for(1ms, [] { return true; }); // At this pace, all would take minutes.
    note("all", next);
  });
  const auto consumer = feed(workers);
  AWAIT(handled > 20);
  BOOST_TEST(succeeds(consumer.stop()));
  BOOST_TEST((handled < 20'000 && committed().at(0) == handled));
}

BOOST_AUTO_TEST_CASE(a_worker_that_is_stuck_is_replaced_and_named) {
  make_keyed(1, 50, 5);
  settings = {.workers = 1, .max_losses = 100, .work_timeout = 300ms, .logger = log.logger()};
  const auto is_stuck = std::make_shared<std::atomic<int>>(0);
  const auto workers = make_pool([is_stuck](const text_record& next) {
    if (int first = 0; next.offset.value == 7 && is_stuck->compare_exchange_strong(first, 1))
      eventually([&] { return *is_stuck == 2; });
  });
  const auto consumer = feed(workers);
  AWAIT(is_done_at(consumer, {50}));
  const auto named = "a worker is replaced: it has not answered for " + topic + "[0] from offset ";
  BOOST_TEST((log.has(named + "2 within work_timeout") || log.has(named + "7 within work_timeout"))); // The same key.
  *is_stuck = 2;
}

BOOST_AUTO_TEST_CASE(wrong_options_are_refused) {
  const auto idle = [](const text_record&) {};
  BOOST_TEST(fails_with(spawn_pool<std::string, std::string>(system, {.workers = 1001}, idle), errc::invalid_option,
                        "workers"));
  BOOST_TEST(fails_with(make_pool(idle).listen("0"), errc::invalid_option, "use_network"));
}

BOOST_AUTO_TEST_SUITE_END()
