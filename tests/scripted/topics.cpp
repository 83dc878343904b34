// SPDX-License-Identifier: Apache-2.0
#include "reader.hpp"

#include "support/wait.hpp"

using namespace weir;
using namespace weir::test;
using namespace weir::test::scripted;

BOOST_AUTO_TEST_SUITE(topics)

namespace {

/// Reads five records of `orders` in epoch 3.
void read_in_a_raised_epoch(reader& r) {
  for (int count = 0; count < 3; ++count)
    r.elect(r.first, 1);
  r.append(r.first);
  r.start(r.first);
  BOOST_REQUIRE(r.reads_to(r.first, 5));
}

void recreate_and_refill(reader& r) {
  r.kafka.with([&](cluster_state& state) {
    state.create("orders", 2);
    state.log(r.first).append({.count = 4});
  });
}

void check_reads_the_new_topic(reader& r) {
  CHECK_SAME(r.seen[r.first].records, range(0, 5));
  r.seen[r.first] = {};
  r.start(r.first, 0);
  BOOST_TEST(r.reads_to(r.first, 20));
  BOOST_TEST(r.requests_for(api::fetch, r.first).back().find(r.first)->current_epoch == 0);
}

} // namespace

BOOST_AUTO_TEST_CASE(a_topic_that_is_recreated_in_a_lower_epoch_is_replaced) {
  for (const auto version : std::initializer_list<std::int16_t>{12, 16}) {
    reader r;
    r.kafka.with([&](cluster_state& state) { state.caps[api::fetch] = version; });
    read_in_a_raised_epoch(r);
    recreate_and_refill(r);
    BOOST_TEST(r.meets(r.first, outcome::replaced, 5));
    check_reads_the_new_topic(r);
  }
}

BOOST_FIXTURE_TEST_CASE(a_topic_that_is_refilled_beyond_the_position_is_replaced_while_another_flows, reader) {
  for (const auto& source : {first, second, other}) {
    append(source);
    start(source);
    BOOST_REQUIRE(reads_to(source, 5));
  }
  recreate_and_refill(*this);
  append(other);
  BOOST_TEST(meets(first, outcome::replaced, 5));
  BOOST_TEST(meets(second, outcome::replaced, 5));
  BOOST_TEST(reads_to(other, 10));
  BOOST_TEST(seen[other].problems.empty());
  check_reads_the_new_topic(*this);
}

BOOST_FIXTURE_TEST_CASE(a_topic_that_is_gone_for_a_while_is_replaced_when_it_comes_back, reader) {
  read_in_a_raised_epoch(*this);
  kafka.with([](cluster_state& state) { state.topics.erase("orders"); });
  BOOST_REQUIRE(take_during(api::metadata, 3));
  recreate_and_refill(*this);
  BOOST_TEST(meets(first, outcome::replaced, 5));
  check_reads_the_new_topic(*this);
}

BOOST_AUTO_TEST_CASE(a_topic_that_is_replaced_during_a_pause_is_noticed) {
  for (const bool looks_meanwhile : {false, true}) {
    reader r;
    read_in_a_raised_epoch(r);
    r.pause(r.first);
    recreate_and_refill(r);
    if (looks_meanwhile) {
      r.append(r.other);
      r.start(r.other);
      BOOST_REQUIRE(r.reads_to(r.other, 5));
    }
    r.start(r.first);
    BOOST_TEST(r.meets(r.first, outcome::replaced, 5));
    check_reads_the_new_topic(r);
  }
}

BOOST_AUTO_TEST_CASE(a_replacement_that_was_found_but_not_taken_survives_a_start_at_an_earlier_offset) {
  for (const bool has_ids : {true, false}) {
    reader r;
    r.options.broker_timeout = has_ids ? 60s : 100ms;
    r.kafka.with([&](cluster_state& state) { state.has_topic_ids = has_ids; });
    read_in_a_raised_epoch(r);
    recreate_and_refill(r);
    // The fetcher asks no more once it has its verdict.
    AWAIT(r.client().known_end(r.first) == no_offset && holds_for(100ms, [&, looks = r.kafka.count(api::metadata)] {
            return r.kafka.count(api::metadata) == looks;
          }));
    r.pause(r.first);
    r.start(r.first, 3);
    BOOST_TEST(r.meets(r.first, outcome::replaced, 3));
    check_reads_the_new_topic(r);
  }
}

BOOST_FIXTURE_TEST_CASE(a_stop_forgets_the_topic_so_that_a_start_reads_its_successor, reader) {
  read_in_a_raised_epoch(*this);
  stop(first);
  recreate_and_refill(*this);
  check_reads_the_new_topic(*this);
}

BOOST_FIXTURE_TEST_CASE(without_ids_a_topic_whose_epoch_has_fallen_for_good_is_replaced, reader) {
  options.broker_timeout = 100ms;
  kafka.with([](cluster_state& state) { state.has_topic_ids = false; });
  read_in_a_raised_epoch(*this);
  recreate_and_refill(*this);
  BOOST_TEST(meets(first, outcome::replaced, 5));
  check_reads_the_new_topic(*this);
}

BOOST_FIXTURE_TEST_CASE(a_topic_that_gains_an_id_in_an_upgrade_is_not_replaced, reader) {
  kafka.with([](cluster_state& state) { state.has_topic_ids = false; });
  read_in_a_raised_epoch(*this);
  for (std::int64_t end = 10; const bool has_ids : {true, false, true}) {
    kafka.with([&](cluster_state& state) {
      state.has_topic_ids = has_ids;
      state.log(first).elect(1);
      state.log(first).append();
    });
    BOOST_REQUIRE(reads_to(first, end));
    end += 5;
  }
}

BOOST_AUTO_TEST_SUITE_END()
