// SPDX-License-Identifier: Apache-2.0
#include "reader.hpp"

#include "support/wait.hpp"

using namespace weir;
using namespace weir::test;
using namespace weir::test::scripted;

BOOST_AUTO_TEST_SUITE(leaders)

namespace {

/// Reads two batches, up to the offset 10.
void read_ten(reader& r) {
  r.append(r.first, {.count = 2});
  r.start(r.first);
  BOOST_REQUIRE(r.reads_to(r.first, 10));
}

/// Elects a leader that has only the first batch, and lets it write others far beyond the reader's position.
void diverge(reader& r) {
  r.kafka.with([&](cluster_state& state) {
    state.log(r.first).elect(2, 5);
    state.log(r.first).append({.count = 4});
  });
}

void check_truncated_at_five(reader& r) {
  BOOST_TEST(r.meets(r.first, outcome::truncated, 5));
  CHECK_SAME(r.seen[r.first].records, range(0, 10));
}

} // namespace

BOOST_FIXTURE_TEST_CASE(a_new_leader_is_asked_where_the_last_epoch_ends_before_it_is_fetched_from, reader) {
  elect(first, 1);
  read_ten(*this);
  elect(first, 2);
  append(first);
  BOOST_REQUIRE(reads_to(first, 15));
  auto sent = kafka.requests();
  std::erase_if(sent, [&](const request& next) { return next.port != port_2 || !next.find(first); });
  BOOST_TEST((sent.at(0).key == api::epoch_end));
  BOOST_TEST(sent[0].partitions.at(0).last_epoch == 1);
  BOOST_TEST(sent[0].partitions.at(0).current_epoch == 2);
  BOOST_TEST(seen[first].problems.empty());
}

BOOST_AUTO_TEST_CASE(a_leader_is_followed_both_ways_with_the_same_epoch_or_with_none) {
  for (const auto epoch : {3, -1}) {
    reader r;
    r.kafka.with([&](cluster_state& state) { state.log(r.first).epoch = 3; });
    r.on_partition(api::metadata, r.first, [epoch](response::partition& next) { next.epoch = epoch; });
    read_ten(r);
    for (std::int64_t end = 15; const auto leader : {2, 1}) {
      r.kafka.with([&](cluster_state& state) {
        state.log(r.first).leader = leader;
        state.log(r.first).append();
      });
      BOOST_REQUIRE(r.reads_to(r.first, end));
      end += 5;
    }
  }
}

BOOST_FIXTURE_TEST_CASE(metadata_with_a_lower_epoch_is_ignored, reader) {
  options.metadata_refresh = 100ms;
  elect(first, 1);
  elect(first, 1);
  read_ten(*this);
  on_partition(api::metadata, first, [](response::partition& next) {
    next.leader = 2;
    next.epoch = 1;
  });
  BOOST_REQUIRE(take_during(api::metadata, 2));
  append(first);
  BOOST_TEST(reads_to(first, 15));
  BOOST_TEST(std::ranges::count(kafka.requests(api::fetch), port_2, &request::port) == 0);
}

BOOST_FIXTURE_TEST_CASE(the_epochs_of_metadata_8_are_not_trusted, reader) {
  kafka.with([](cluster_state& state) { state.caps[api::metadata] = 8; });
  on_partition(api::metadata, first, [](response::partition& next) { next.epoch = 1; });
  for (int count = 0; count < 3; ++count)
    elect(first, 1);
  read_ten(*this);
  elect(first, 2);
  append(first);
  BOOST_TEST(reads_to(first, 15));
  for (const auto& sent : kafka.requests()) {
    if (const auto* asked = sent.find(first))
      BOOST_TEST(asked->current_epoch == -1);
  }
}

BOOST_AUTO_TEST_CASE(a_log_that_has_diverged_is_truncated_at_the_end_of_the_last_epoch) {
  for (const auto version : std::initializer_list<std::int16_t>{3, 4}) {
    reader r;
    r.kafka.with([&](cluster_state& state) { state.caps[api::epoch_end] = version; });
    read_ten(r);
    diverge(r);
    check_truncated_at_five(r);
  }
}

BOOST_FIXTURE_TEST_CASE(a_start_after_a_truncation_does_not_meet_it_again, reader) {
  read_ten(*this);
  diverge(*this);
  check_truncated_at_five(*this);
  start(first, 10);
  TAKE_UNTIL(*this, seen[first].position == 25 || !seen[first].is_running);
  elect(first, 1);
  append(first);
  BOOST_TEST(reads_to(first, 30));
}

BOOST_FIXTURE_TEST_CASE(an_offset_out_of_range_is_checked_for_truncation, reader) {
  read_ten(*this);
  kafka.with([&](cluster_state& state) { state.log(first).batches.pop_back(); }); // No new epoch fences the fetch.
  check_truncated_at_five(*this);
}

BOOST_FIXTURE_TEST_CASE(an_epoch_that_the_new_leader_never_had_is_truncated_where_it_began, reader) {
  append(first);
  elect(first, 1);
  append(first);
  start(first);
  BOOST_REQUIRE(reads_to(first, 10));
  // The new leader never heard of epoch 1, and has more records of epoch 0 in its place.
  kafka.with([&](cluster_state& state) {
    auto& log = state.log(first) = {.source = first};
    log.append({.count = 3});
    log.epoch = 1;
    log.elect(2);
  });
  check_truncated_at_five(*this);
}

BOOST_FIXTURE_TEST_CASE(an_epoch_without_an_end_is_out_of_range_at_the_position, reader) {
  read_ten(*this);
  on_partition(api::epoch_end, first, [](response::partition& next) { next.epoch_end = next.epoch = -1; });
  elect(first, 2);
  BOOST_TEST(meets(first, outcome::out_of_range, 10));
}

BOOST_FIXTURE_TEST_CASE(there_is_no_check_before_the_first_batch, reader) {
  append(first);
  start(first, 5);
  TAKE_UNTIL(*this, seen[first].end == 5);
  elect(first, 2);
  append(first);
  TAKE_UNTIL(*this, seen[first].records == range(5, 10));
  BOOST_TEST(kafka.count(api::epoch_end) == 0U);
}

BOOST_FIXTURE_TEST_CASE(the_epoch_of_aborted_and_control_batches_counts_for_the_check, reader) {
  append(first);
  elect(first, 1);
  kafka.with([&](cluster_state& state) {
    state.log(first).append({.producer = 7});
    state.log(first).abort(7);
  });
  start(first);
  TAKE_UNTIL(*this, seen[first].position == 11);
  elect(first, 2);
  append(first);
  TAKE_UNTIL(*this, seen[first].position == 16 || !seen[first].is_running);
  CHECK_SAME(seen[first].records, range(0, 5) + range(11, 16));
  BOOST_TEST(kafka.requests(api::epoch_end).at(0).partitions.at(0).last_epoch == 1);
}

BOOST_FIXTURE_TEST_CASE(ten_looks_without_a_leader_do_not_hide_a_truncation, reader) {
  read_ten(*this);
  on_partition(api::metadata, first, [](response::partition& next) { next.epoch = next.leader < 0 ? -1 : next.epoch; });
  kafka.with([&](cluster_state& state) { state.log(first).leader = -1; });
  BOOST_REQUIRE(take_during(api::metadata, 10));
  diverge(*this);
  check_truncated_at_five(*this);
}

BOOST_FIXTURE_TEST_CASE(a_frozen_leader_without_a_successor_is_reported, reader) {
  options.metadata_refresh = 100ms;
  options.broker_timeout = 200ms;
  options.properties["socket.timeout.ms"] = "60000";
  read_ten(*this);
  kafka.on(api::fetch, [](exchange& next) { next.is_held = true; });
  TAKE_UNTIL(*this, kafka.held() == 1);
  kafka.with([&](cluster_state& state) { state.log(first).leader = -1; });
  BOOST_REQUIRE(meets(first, outcome::trouble, 10));
  BOOST_TEST(contains(problems_of(first), "Leader not available"));
}

BOOST_FIXTURE_TEST_CASE(a_second_election_during_the_check_is_followed, reader) {
  read_ten(*this);
  kafka.on(api::epoch_end, [this](exchange& next) {
    if (auto& log = next.state.log(first); log.epoch == 1) {
      log.elect(2, 5);
      log.append({.count = 4});
      next.answer = next.state.answer(next.asked);
    }
  });
  elect(first, 2);
  check_truncated_at_five(*this);
  BOOST_TEST(kafka.requests(api::epoch_end).back().partitions.at(0).current_epoch == 2);
}

BOOST_FIXTURE_TEST_CASE(a_check_that_fails_is_repeated_and_nothing_is_fetched_meanwhile, reader) {
  read_ten(*this);
  on_partition(api::epoch_end, first, [](response::partition& next) { next.fail(-1); });
  diverge(*this);
  BOOST_REQUIRE(take_during(api::epoch_end, 3));
  kafka.on(api::epoch_end);
  check_truncated_at_five(*this);
}

BOOST_FIXTURE_TEST_CASE(a_fetch_that_is_delayed_across_an_election_is_dropped, reader) {
  options.metadata_refresh = 100ms;
  read_ten(*this);
  kafka.on(api::fetch, [this](exchange& next) {
    const auto* found = next.answer.find(first);
    next.is_held = next.asked.port == port_1 && found != nullptr && !found->batches.empty();
  });
  start(second); // It keeps the connection to the old leader in use.
  kafka.on(api::epoch_end, [](exchange& next) { next.is_held = true; });
  append(first);
  TAKE_UNTIL(*this, kafka.held() == 1);
  elect(first, 2, 10); // The new leader lacks the records that are under way.
  TAKE_UNTIL(*this, kafka.held() == 2);
  const auto fetches = requests_for(api::fetch, second).size();
  kafka.on(api::epoch_end);
  kafka.release();
  append(first, {.records = 2});
  TAKE_UNTIL(*this, requests_for(api::fetch, second).size() >= fetches + 2);
  BOOST_TEST(reads_to(first, 12));
  BOOST_TEST(seen[first].is_running);
}

BOOST_AUTO_TEST_CASE(a_truncation_during_a_pause_is_noticed_also_from_an_earlier_offset) {
  for (const std::int64_t from : {10, 7}) {
    reader r;
    read_ten(r);
    r.pause(r.first);
    diverge(r);
    r.start(r.first, from);
    BOOST_TEST(r.meets(r.first, outcome::truncated, 5));
    BOOST_TEST(r.seen[r.first].records.size() == 10U);
  }
}

BOOST_FIXTURE_TEST_CASE(a_truncation_that_was_found_but_not_taken_survives_a_start_at_an_earlier_offset, reader) {
  read_ten(*this);
  take_for(20ms);
  diverge(*this);
  AWAIT(await_wakeup());
  pause(first);
  start(first, 7);
  check_truncated_at_five(*this);
}

BOOST_FIXTURE_TEST_CASE(a_start_at_an_earlier_offset_is_checked_with_the_epoch_of_that_offset, reader) {
  append(first);
  elect(first, 1);
  append(first);
  start(first);
  BOOST_REQUIRE(reads_to(first, 10));
  pause(first);
  diverge(*this);
  seen[first].records.resize(3);
  start(first, 3);
  BOOST_TEST(reads_to(first, 25));
}

BOOST_FIXTURE_TEST_CASE(a_truncation_of_records_that_a_pause_has_kept_is_noticed, reader) {
  append(first, {.count = 2});
  seen[first].credit = 0;
  start(first);
  TAKE_UNTIL(*this, client().is_held_back(first));
  pause(first);
  diverge(*this);
  seen[first].credit = SIZE_MAX;
  start(first);
  BOOST_TEST(meets(first, outcome::truncated, 5));
  BOOST_TEST(seen[first].position <= 10);
}

BOOST_AUTO_TEST_SUITE_END()
