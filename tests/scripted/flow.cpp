// SPDX-License-Identifier: Apache-2.0
#include "reader.hpp"

#include "support/wait.hpp"

using namespace weir;
using namespace weir::test;
using namespace weir::test::scripted;

BOOST_AUTO_TEST_SUITE(flow)

namespace {

constexpr new_batches a_megabyte{.count = 100, .records = 10, .value_size = 1000};

/// What a fetcher with little memory may hold.
constexpr std::size_t little_memory = 512U << 10U;

/// Takes until the broker has sent the partition something, and then nothing more for a while.
void await_standstill(reader& r, const topic_partition& source) {
  TAKE_UNTIL(r, r.kafka.bytes_sent(source) > 0);
  for (std::size_t before = 0; std::exchange(before, r.kafka.bytes_sent(source)) != r.kafka.bytes_sent(source);)
    r.take_for(30ms);
}

} // namespace

BOOST_FIXTURE_TEST_CASE(a_busy_partition_does_not_starve_a_large_batch_of_another_topic, reader) {
  use_little_memory();
  options.properties["max.partition.fetch.bytes"] = "2000";
  // The busy partition has more at each fetch, so the large batch can come only when it is asked for first.
  append(first);
  kafka.on(api::fetch, [this](exchange& next) { next.state.log(first).append({.count = 2}); });
  start(first);
  TAKE_UNTIL(*this, seen[first].position >= 5);
  append(other, {.count = 3, .value_size = 10'000});
  start(other);
  TAKE_UNTIL(*this, seen[other].position > 0);
  BOOST_TEST((seen[other].end == -1 || seen[other].end == 15)); // A batch that does not fit is not the end.
  BOOST_TEST(reads_to(other, 15));
  BOOST_TEST(seen[other].problems.empty());
  const auto sent = requests_for(api::fetch, other);
  BOOST_TEST(std::ranges::count_if(sent, [&](const request& next) { return next.find(other)->from < 15; }) <= 6);
}

BOOST_FIXTURE_TEST_CASE(a_partition_that_got_data_goes_to_the_back_across_topics, reader) {
  options.properties["max.partition.fetch.bytes"] = "100"; // Only the first partition with data gets any.
  for (const auto& source : {first, second, other})
    append(source, {.count = 12});
  for (const auto& source : {first, second, other})
    start(source);
  for (const auto& source : {first, second, other})
    BOOST_REQUIRE(reads_to(source, 60));
  auto sent = kafka.requests(api::fetch);
  for (auto& next : sent)
    std::erase_if(next.partitions, [](const request::partition& asked) { return asked.from == 60; });
  for (std::size_t turn = 1; turn < sent.size(); ++turn) {
    const auto& before = sent[turn - 1].partitions;
    const auto* served = before.empty() ? nullptr : sent[turn].find(before[0].source);
    for (const auto& passed_over : before) {
      if (const auto* again = sent[turn].find(passed_over.source); served != nullptr && again != nullptr)
        BOOST_TEST(served - again >= 0);
    }
  }
}

BOOST_FIXTURE_TEST_CASE(each_of_many_partitions_gets_its_turn_while_a_few_fill_every_response, reader) {
  use_little_memory();
  limits.batch_size = 500;
  constexpr std::int32_t count = 100;
  kafka.with([](cluster_state& state) { state.create("wide", count); });
  // The first three never run dry, and each of their batches fills most of a response.
  kafka.on(api::fetch, [](exchange& next) {
    for (const auto& asked : next.asked.partitions) {
      if (auto& log = next.state.log(asked.source); asked.source.partition < 3 && log.end() < asked.from + 10)
        log.append({.value_size = 8000});
    }
  });
  for (std::int32_t index = 0; index < count; ++index)
    start({"wide", index});
  TAKE_UNTIL(*this, seen[{"wide", 0}].position >= 20);
  for (std::int32_t index = 3; index < count; ++index)
    append({"wide", index}, {.value_size = index % 2 == 0 ? 0U : 2000U});
  for (std::int32_t index = 3; index < count; ++index)
    BOOST_REQUIRE(reads_to({"wide", index}, 5));
}

BOOST_FIXTURE_TEST_CASE(a_partition_without_credit_gets_nothing_while_others_flow, reader) {
  limits.batch_size = 5;
  append(first, {.count = 4});
  append(second, {.count = 4});
  seen[first].credit = 0;
  start(first);
  start(second);
  BOOST_REQUIRE(reads_to(second, 20));
  TAKE_UNTIL(*this, client().is_held_back(first));
  BOOST_TEST(!client().is_held_back(second));
  BOOST_TEST(seen[first].position == 0);
  BOOST_TEST(seen[first].end == -1);
  seen[first].credit = 1;
  TAKE_UNTIL(*this, seen[first].credit == 0);
  append(second);
  BOOST_REQUIRE(reads_to(second, 25));
  BOOST_TEST(seen[first].position <= 10); // One block, and the batch that it has begun.
  seen[first].credit = 3;
  BOOST_TEST(reads_to(first, 20));
}

BOOST_AUTO_TEST_CASE(a_partition_flows_although_blocked_or_paused_ones_have_filled_the_allowance) {
  for (const auto& [pauses, has_large_budget] : {std::pair{false, false}, {true, false}, {false, true}, {true, true}}) {
    reader r;
    r.use_little_memory();
    r.limits.budget *= has_large_budget ? 100 : 1; // A large one has room to keep their batches.
    r.kafka.with([](cluster_state& state) { state.create("blocked", 6); });
    r.start(r.first);
    for (std::int32_t index = 0; index < 6; ++index) {
      const topic_partition source{"blocked", index};
      r.append(source, {.count = 2, .records = 150, .value_size = 1000}); // One such batch stops all fetching.
      r.seen[source].credit = 0;
      r.start(source);
      TAKE_UNTIL(r, r.kafka.bytes_sent(source) > 0 && r.client().is_held_back(source));
      if (pauses)
        r.pause(source);
    }
    r.append(r.first, a_megabyte);
    BOOST_REQUIRE(r.reads_to(r.first, 1000));
    for (std::int32_t index = 0; index < 6; ++index) {
      const topic_partition source{"blocked", index};
      r.seen[source].credit = SIZE_MAX;
      if (pauses)
        r.start(source);
      BOOST_REQUIRE(r.reads_to(source, 300));
    }
  }
}

BOOST_FIXTURE_TEST_CASE(a_backlog_that_was_held_back_does_not_wait_behind_a_long_fetch_of_an_idle_partition, reader) {
  use_little_memory();
  options.properties["fetch.wait.max.ms"] = "20000";
  append(first, {.count = 4, .records = 150, .value_size = 1000});
  append(second); // Its answer ends the first fetch.
  seen[first].credit = 0;
  start(first);
  start(second);
  const auto waits_without_first = [this] {
    std::vector<std::int32_t> waits;
    for (const auto& next : kafka.requests(api::fetch))
      if (kafka.bytes_sent(first) > 0 && next.find(first) == nullptr)
        waits.push_back(next.max_wait_ms);
    return waits;
  };
  TAKE_UNTIL(*this, waits_without_first().size() >= 10);
  BOOST_TEST(waits_without_first().at(9) < 100);
  seen[first].credit = SIZE_MAX;
  BOOST_TEST(reads_to(first, 600));
}

BOOST_FIXTURE_TEST_CASE(every_broker_gets_its_turn_while_each_response_fills_the_allowance, reader) {
  constexpr std::int32_t brokers = 8;
  constexpr std::int64_t batches = 12;
  use_little_memory();
  kafka.with([](cluster_state& state) { state.create("large", brokers); });
  for (std::int32_t index = 0; index < brokers; ++index) {
    kafka.place_broker(3 + index);
    elect({"large", index}, 3 + index);
    append({"large", index}, {.count = batches, .records = 1, .value_size = 300'000});
    start({"large", index});
  }
  const auto standing = [this](std::int32_t index) { return seen[{"large", index}].position; };
  TAKE_UNTIL(*this, kafka.bytes_sent({"large", 0}) > 0 && kafka.bytes_sent({"large", brokers - 1}) > 0);
  const auto head_start = standing(0);
  // The caller is slower than the brokers, so that their responses wait for memory.
  BOOST_REQUIRE(take_until([&] {
    held = held == 0 ? limits.budget : 0;
    return standing(0) == batches;
  }));
  BOOST_TEST(standing(brokers - 1) >= (batches - head_start) / 3);
}

BOOST_FIXTURE_TEST_CASE(a_batch_beyond_the_limit_on_responses_stops_only_its_partition, reader) {
  options.properties["receive.message.max.bytes"] = "50000";
  options.broker_timeout = 500ms;
  append(first, {.count = 1, .records = 1, .value_size = 60'000});
  append(second, {.count = 20, .records = 5, .value_size = 1000});
  start(first);
  start(second);
  BOOST_REQUIRE(meets(first, outcome::unreadable, 0));
  BOOST_TEST(contains(seen[first].problems.back().text, "larger than receive.message.max.bytes"));
  BOOST_TEST(reads_to(second, 100));
}

BOOST_FIXTURE_TEST_CASE(fetching_stops_when_nobody_takes, reader) {
  use_little_memory();
  append(first, a_megabyte);
  start(first);
  AWAIT(kafka.bytes_sent(first) > 0);
  BOOST_TEST(holds_for(150ms, [&] { return client().serve() && kafka.bytes_sent(first) <= little_memory; }));
  BOOST_TEST(reads_to(first, 1000));
}

BOOST_FIXTURE_TEST_CASE(a_full_budget_gives_nothing_and_stops_the_fetching, reader) {
  use_little_memory();
  held = limits.budget;
  append(first, a_megabyte);
  start(first);
  take_for(150ms);
  BOOST_TEST(seen[first].records.empty());
  BOOST_TEST(kafka.bytes_sent(first) <= little_memory);
  held = 0;
  BOOST_TEST(reads_to(first, 1000));
}

BOOST_FIXTURE_TEST_CASE(a_partition_without_credit_is_fetched_only_so_far, reader) {
  use_little_memory();
  append(first, a_megabyte);
  seen[first].credit = 1;
  start(first);
  await_standstill(*this, first);
  BOOST_TEST(kafka.bytes_sent(first) <= little_memory);
  TAKE_UNTIL(*this, client().is_held_back(first));
}

BOOST_FIXTURE_TEST_CASE(a_pause_keeps_what_was_fetched, reader) {
  limits.batch_size = 3;
  append(first, {.count = 6});
  seen[first].credit = 0;
  start(first);
  while (seen[first].position < 30) {
    seen[first].credit = 1;
    TAKE_UNTIL(*this, seen[first].credit == 0);
    pause(first);
    take();
    start(first);
  }
  CHECK_SAME(seen[first].records, range(0, 30));
  BOOST_TEST(std::ranges::count_if(kafka.requests(api::fetch),
                                   [](const request& next) { return next.partitions.at(0).from < 30; }) == 1);
}

BOOST_FIXTURE_TEST_CASE(a_start_at_another_offset_after_a_pause_reads_from_there, reader) {
  limits.batch_size = 3;
  append(first, {.count = 6});
  for (const std::int64_t from : {10, 2, 21}) {
    seen[first] = {};
    seen[first].credit = 1;
    start(first, from);
    TAKE_UNTIL(*this, !seen[first].records.empty());
    CHECK_SAME(seen[first].records, range(from, seen[first].position));
    pause(first);
  }
}

BOOST_FIXTURE_TEST_CASE(a_partition_that_is_stopped_or_paused_is_fetched_no_more, reader) {
  for (const auto& source : {first, second, other})
    start(source);
  TAKE_UNTIL(*this, seen[first].end == 0 && seen[second].end == 0);
  stop(first);
  pause(second);
  BOOST_REQUIRE(take_during(api::fetch, 3));
  BOOST_TEST(kafka.requests(api::fetch).back().partitions.size() == 1U);
}

BOOST_FIXTURE_TEST_CASE(a_pause_between_two_large_records_of_one_batch_loses_nothing, reader) {
  append(first, {.records = 2, .value_size = 9U << 20U});
  start(first);
  TAKE_UNTIL(*this, seen[first].position > 0);
  BOOST_REQUIRE(seen[first].position == 1);
  pause(first);
  start(first);
  BOOST_TEST(reads_to(first, 2));
  BOOST_TEST(seen[first].problems.empty());
}

BOOST_FIXTURE_TEST_CASE(nothing_is_fetched_beside_a_large_record_that_overruns_the_budget, reader) {
  use_little_memory();
  append(first, {.count = 2, .records = 1, .value_size = 9U << 20U});
  start(first);
  TAKE_UNTIL(*this, seen[first].position > 0);
  held = 9U << 20U;
  take_for(100ms);
  BOOST_TEST(kafka.bytes_sent(first) < 10U << 20U);
  BOOST_TEST(client().is_held_back(first));
  held = 0;
  BOOST_TEST(reads_to(first, 2));
}

BOOST_FIXTURE_TEST_CASE(the_waker_announces_records_and_problems, reader) {
  start(first);
  const auto take_when_woken = [&] {
    if (await_wakeup())
      take();
    return seen[first];
  };
  for (const std::int64_t end : {5, 10}) {
    append(first);
    AWAIT(take_when_woken().end == end);
  }
  elect(first, 2, 5);
  AWAIT(take_when_woken().count(outcome::truncated) == 1);
}

BOOST_FIXTURE_TEST_CASE(the_figures_count_fetches_bytes_and_connections, reader) {
  append(first, {.value_size = 1000});
  start(first);
  BOOST_REQUIRE(reads_to(first, 5));
  consumer_status status;
  client().add_figures(status);
  BOOST_TEST(status.counters.fetches >= 1U);
  BOOST_TEST(status.counters.fetches <= kafka.count(api::fetch));
  BOOST_TEST(status.counters.fetched_bytes > kafka.bytes_sent(first));
  BOOST_TEST(status.gauges.connections >= 1U);
}

BOOST_AUTO_TEST_SUITE_END()
