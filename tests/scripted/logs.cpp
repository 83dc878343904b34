// SPDX-License-Identifier: Apache-2.0
#include "reader.hpp"

using namespace weir;
using namespace weir::test;
using namespace weir::test::scripted;

BOOST_AUTO_TEST_SUITE(logs)

namespace {

/// Writes 0 to 4 plainly, aborts 5 to 9, commits 11 to 15, and aborts 17 to 21. The log ends at 23.
void write_transactions(reader& r) {
  r.kafka.with([&](cluster_state& state) {
    auto& log = state.log(r.first);
    log.append();
    log.append({.producer = 7});
    log.abort(7);
    log.append({.producer = 7});
    log.commit(7);
    log.append({.producer = 8});
    log.abort(8);
  });
}

/// Checks that fetches which bring the partition no further are trouble, and keep fetch.error.backoff.ms apart.
void check_does_not_spin(reader& r, const std::string& batches) {
  r.on_partition(api::fetch, r.first, [batches](response::partition& next) { next.batches = batches; });
  r.start(r.first, 5);
  BOOST_TEST(r.meets(r.first, outcome::trouble, 5));
  BOOST_REQUIRE(r.take_during(api::fetch, 5));
  const auto sent = r.kafka.requests(api::fetch);
  BOOST_TEST((sent.at(5).time - sent[0].time >= 4 * 10ms)); // The first retry may come at once.
  BOOST_TEST(r.seen[r.first].end == -1);
  r.kafka.on(api::fetch);
  TAKE_UNTIL(r, r.seen[r.first].records == range(5, 10));
}

std::string batch_of(reader& r, std::size_t index) {
  return r.kafka.with([&](cluster_state& state) { return state.log(r.first).batches.at(index).bytes; });
}

} // namespace

BOOST_FIXTURE_TEST_CASE(a_log_that_ends_with_an_abort_is_read_to_its_end, reader) {
  write_transactions(*this);
  start(first);
  TAKE_UNTIL(*this, seen[first].end == 23);
  CHECK_SAME(seen[first].records, range(0, 5) + range(11, 16));
}

BOOST_FIXTURE_TEST_CASE(an_aborted_list_is_ignored_under_read_uncommitted, reader) {
  options.properties["isolation.level"] = "read_uncommitted";
  write_transactions(*this);
  on_partition(api::fetch, first, [](response::partition& next) { next.aborted = {{7, 5}, {8, 17}}; });
  start(first);
  TAKE_UNTIL(*this, seen[first].end == 23);
  CHECK_SAME(seen[first].records, range(0, 10) + range(11, 16) + range(17, 22));
  BOOST_TEST(!kafka.requests(api::fetch).at(0).is_read_committed);
}

BOOST_FIXTURE_TEST_CASE(an_aborted_list_is_obeyed_under_read_committed_in_any_order, reader) {
  write_transactions(*this);
  on_partition(api::fetch, first, [](response::partition& next) { std::ranges::reverse(next.aborted); });
  start(first);
  TAKE_UNTIL(*this, seen[first].end == 23);
  CHECK_SAME(seen[first].records, range(0, 5) + range(11, 16));
}

BOOST_FIXTURE_TEST_CASE(an_aborted_transaction_may_be_longer_than_a_fetch, reader) {
  options.properties["max.partition.fetch.bytes"] = "1500";
  kafka.with([&](cluster_state& state) {
    auto& log = state.log(first);
    log.append({.count = 20, .value_size = 100, .producer = 7});
    log.abort(7);
    log.append({.producer = 7});
    log.commit(7);
  });
  start(first);
  TAKE_UNTIL(*this, seen[first].end == 107);
  CHECK_SAME(seen[first].records, range(101, 106));
  BOOST_TEST(seen[first].problems.empty());
  BOOST_TEST(kafka.count(api::fetch) >= 10U);
}

BOOST_FIXTURE_TEST_CASE(the_end_is_the_last_stable_offset_and_the_known_end_is_the_high_watermark, reader) {
  append(first);
  append(first, {.producer = 7});
  append(first);
  kafka.with([&](cluster_state& state) { state.log(first).replicated = 10; });
  start(first);
  TAKE_UNTIL(*this, seen[first].end == 5);
  BOOST_TEST(client().known_end(first) == offset{10});
  kafka.with([&](cluster_state& state) {
    state.log(first).commit(7);
    state.log(first).replicated = INT64_MAX;
  });
  TAKE_UNTIL(*this, seen[first].end == 16);
  BOOST_TEST(client().known_end(first) == offset{16});
  CHECK_SAME(seen[first].records, range(0, 15));
}

BOOST_FIXTURE_TEST_CASE(a_watermark_of_minus_one_is_no_end, reader) {
  append(first);
  on_partition(api::fetch, first, [](response::partition& next) { next = {next.source, next.id}; });
  start(first);
  BOOST_REQUIRE(take_during(api::fetch, 3));
  BOOST_TEST(seen[first].end == -1);
  kafka.on(api::fetch);
  BOOST_TEST(reads_to(first, 5));
}

BOOST_FIXTURE_TEST_CASE(batches_that_all_lie_below_the_position_cause_no_spinning, reader) {
  append(first, {.count = 2});
  check_does_not_spin(*this, batch_of(*this, 0));
}

BOOST_FIXTURE_TEST_CASE(bytes_without_a_whole_batch_cause_no_spinning, reader) {
  append(first, {.count = 2});
  check_does_not_spin(*this, batch_of(*this, 1).substr(0, 70));
}

BOOST_FIXTURE_TEST_CASE(a_batch_that_never_comes_whole_is_unreadable_in_the_end, reader) {
  options.broker_timeout = 100ms;
  append(first, {.count = 2});
  kafka.with([&](cluster_state& state) { state.log(first).batches[1].bytes.resize(70); });
  start(first);
  BOOST_TEST(meets(first, outcome::unreadable, 5));
  CHECK_SAME(seen[first].records, range(0, 5));
}

BOOST_FIXTURE_TEST_CASE(format_1_after_format_2_is_left_to_librdkafka_where_it_begins, reader) {
  append(first);
  kafka.with([&](cluster_state& state) { state.log(first).append_in_format_1(); });
  append(first);
  start(first);
  BOOST_TEST(meets(first, outcome::unsupported, 5));
  BOOST_TEST(contains(problems_of(first), "format 1"));
  CHECK_SAME(seen[first].records, range(0, 5));
  start(first, 6);
  TAKE_UNTIL(*this, seen[first].records == range(0, 5) + range(6, 11));
}

BOOST_FIXTURE_TEST_CASE(format_2_after_format_1_is_not_read_first, reader) {
  kafka.with([&](cluster_state& state) { state.log(first).append_in_format_1(); });
  append(first);
  start(first);
  BOOST_TEST(meets(first, outcome::unsupported, 0));
  BOOST_TEST(seen[first].records.empty());
}

BOOST_FIXTURE_TEST_CASE(a_damaged_batch_stops_the_partition_there_although_later_ones_were_fetched, reader) {
  append(first, {.count = 3});
  const auto flip = [&](cluster_state& state) { state.log(first).batches[1].bytes.back() ^= 1; };
  kafka.with(flip);
  start(first);
  BOOST_TEST(meets(first, outcome::unreadable, 5));
  append(first);
  take_for(30ms);
  CHECK_SAME(seen[first].records, range(0, 5));
  kafka.with(flip);
  start(first);
  BOOST_TEST(reads_to(first, 20));
}

BOOST_AUTO_TEST_SUITE_END()
