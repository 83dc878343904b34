// SPDX-License-Identifier: Apache-2.0
#include "reader.hpp"

using namespace weir;
using namespace weir::test;
using namespace weir::test::scripted;

BOOST_AUTO_TEST_SUITE(versions)

namespace {

/// Reads across an election, which takes each kind of request. Gives the versions of one kind that were sent.
std::set<std::int16_t> versions_under_cap(api key, std::int16_t cap, bool has_unknown_tags = false) {
  reader r;
  r.kafka.with([&](cluster_state& state) {
    state.caps[key] = cap;
    state.sends_unknown_tags = has_unknown_tags;
    auto& log = state.log(r.other);
    log.append({.producer = 7});
    log.abort(7);
    log.append();
  });
  r.append(r.first);
  r.start(r.first);
  r.start(r.other);
  BOOST_REQUIRE(r.reads_to(r.first, 5));
  r.elect(r.first, 2);
  r.append(r.first);
  BOOST_REQUIRE(r.reads_to(r.first, 10));
  TAKE_UNTIL(r, r.seen[r.other].position == 11);
  CHECK_SAME(r.seen[r.other].records, range(6, 11));
  std::set<std::int16_t> sent;
  for (const auto& next : r.kafka.requests(key))
    sent.insert(next.version);
  return sent;
}

void check_each_cap(api key, std::int16_t earliest, std::int16_t latest) {
  for (auto cap = earliest; cap <= latest + 1; ++cap) {
    BOOST_TEST_CONTEXT("capped at " << cap) {
      CHECK_SAME(versions_under_cap(key, cap), std::set{std::min(cap, latest)});
    }
  }
}

} // namespace

BOOST_AUTO_TEST_CASE(fetch_uses_the_latest_version_that_both_sides_know) {
  check_each_cap(api::fetch, 10, 16);
}

BOOST_AUTO_TEST_CASE(metadata_uses_the_latest_version_that_both_sides_know) {
  check_each_cap(api::metadata, 7, 13);
}

BOOST_AUTO_TEST_CASE(the_truncation_check_uses_the_latest_version_that_both_sides_know) {
  check_each_cap(api::epoch_end, 3, 4);
}

BOOST_AUTO_TEST_CASE(a_broker_with_too_old_a_truncation_check_is_read_without_one) {
  BOOST_TEST(versions_under_cap(api::epoch_end, 2).empty());
}

BOOST_AUTO_TEST_CASE(unknown_tags_are_skipped_by_their_size) {
  CHECK_SAME(versions_under_cap(api::fetch, 16, true), std::set<std::int16_t>{16});
}

BOOST_AUTO_TEST_CASE(api_versions_is_sent_again_in_version_0_after_a_refusal) {
  CHECK_SAME(versions_under_cap(api::api_versions, 2), (std::set<std::int16_t>{0, 3}));
}

BOOST_FIXTURE_TEST_CASE(api_versions_is_sent_again_in_version_0_after_a_reset, reader) {
  kafka.on(api::api_versions, [](exchange& next) {
    if (next.asked.version > 0)
      next.drop();
  });
  append(first);
  start(first);
  BOOST_TEST(reads_to(first, 5));
}

BOOST_FIXTURE_TEST_CASE(versions_are_chosen_for_each_broker_and_anew_at_each_connect, reader) {
  kafka.with([&](cluster_state& state) {
    state.caps_by_port[port_2] = state.caps;
    state.caps_by_port[port_2][api::fetch] = 11;
  });
  elect(second, 2);
  const auto is_fetched_with = [&](const topic_partition& source, int version) {
    const auto sent = requests_for(api::fetch, source);
    return !sent.empty() && sent.back().version == version;
  };
  start(first);
  start(second);
  TAKE_UNTIL(*this, is_fetched_with(first, 16) && is_fetched_with(second, 11));
  kafka.set_down(port_2);
  kafka.with([&](cluster_state& state) { state.caps_by_port[port_2][api::fetch] = 13; });
  kafka.set_down(port_2, false);
  TAKE_UNTIL(*this, is_fetched_with(first, 16) && is_fetched_with(second, 13));
}

BOOST_AUTO_TEST_CASE(a_broker_without_fetch_10_or_metadata_7_is_unsupported) {
  for (const auto& [key, name] : {std::pair{api::fetch, "Fetch"}, {api::metadata, "Metadata"}}) {
    reader r;
    r.kafka.with([old = key](cluster_state& state) { state.caps[old] = 6; });
    r.append(r.first);
    r.start(r.first, 3);
    BOOST_TEST(r.meets(r.first, outcome::unsupported, 3));
    BOOST_TEST(contains(r.problems_of(r.first), name));
    BOOST_TEST(r.kafka.count(key) == 0U);
  }
}

BOOST_FIXTURE_TEST_CASE(topics_are_fetched_by_name_if_the_broker_offers_13_but_gives_no_ids, reader) {
  kafka.with([](cluster_state& state) { state.has_topic_ids = false; });
  append(first);
  start(first);
  BOOST_REQUIRE(reads_to(first, 5));
  BOOST_TEST(kafka.requests(api::fetch).back().version == 12);
}

BOOST_FIXTURE_TEST_CASE(one_topic_without_an_id_makes_the_whole_fetch_go_by_name, reader) {
  kafka.with([](cluster_state& state) { state.topics["other"].id = 0; });
  start(first);
  start(other);
  const auto shared_fetch = [&] {
    const auto sent = requests_for(api::fetch, other);
    return !sent.empty() && sent.back().find(first) ? sent.back().version : 0;
  };
  TAKE_UNTIL(*this, shared_fetch() != 0);
  BOOST_TEST(shared_fetch() == 12);
}

BOOST_FIXTURE_TEST_CASE(a_fetch_carries_the_settings_and_the_known_leader_epoch, reader) {
  options.client_id = "invoices";
  options.properties["fetch.min.bytes"] = "7";
  options.properties["max.partition.fetch.bytes"] = "5000";
  elect(first, 1);
  elect(first, 1);
  append(first);
  start(first, 3);
  TAKE_UNTIL(*this, seen[first].position == 5);
  const auto sent = kafka.requests(api::fetch).front();
  BOOST_TEST(contains(sent.client_id, "invoices"));
  BOOST_TEST(sent.max_wait_ms == 10);
  BOOST_TEST(sent.min_bytes == 7);
  BOOST_TEST(sent.is_read_committed);
  BOOST_TEST(sent.rack == "");
  BOOST_REQUIRE(sent.partitions.size() == 1U);
  BOOST_TEST(sent.partitions[0].from == 3);
  BOOST_TEST(sent.partitions[0].current_epoch == 2);
  BOOST_TEST(sent.partitions[0].last_epoch == -1);
  BOOST_TEST(sent.partitions[0].log_start == -1);
  BOOST_TEST(sent.partitions[0].max_bytes == 5000);
  CHECK_SAME(seen[first].records, range(3, 5));
}

BOOST_AUTO_TEST_SUITE_END()
