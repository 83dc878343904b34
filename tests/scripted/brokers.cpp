// SPDX-License-Identifier: Apache-2.0
#include "reader.hpp"

#include "support/sockets.hpp"

using namespace weir;
using namespace weir::test;
using namespace weir::test::scripted;

BOOST_AUTO_TEST_SUITE(brokers)

namespace {

/// Starts from a port that is no broker's, as a load balancer is, and then leaves the fetcher with broker 1 alone.
std::uint16_t read_through_a_bootstrap_port(reader& r) {
  const auto bootstrap = r.kafka.listen();
  r.options.brokers = address_of(bootstrap);
  r.kafka.with([](cluster_state& state) { state.ports.erase(2); });
  r.append(r.first);
  r.start(r.first);
  BOOST_REQUIRE(r.reads_to(r.first, 5));
  r.kafka.set_down(bootstrap);
  r.elect(r.first, 1);
  r.append(r.first);
  BOOST_REQUIRE(r.reads_to(r.first, 10));
  r.kafka.set_down(bootstrap, false);
  return bootstrap;
}

void move_to_a_new_broker(reader& r) {
  r.kafka.with([&](cluster_state& state) {
    state.ports = {{2, r.port_2}};
    state.log(r.first).elect(2);
    state.log(r.first).append();
  });
}

} // namespace

BOOST_FIXTURE_TEST_CASE(each_bootstrap_address_is_tried, reader) {
  const closed_port refusing;
  kafka.set_down(port_2);
  options.brokers = refusing.address() + ',' + address_of(port_2) + ',' + address_of(port_1);
  append(first);
  start(first);
  BOOST_TEST(reads_to(first, 5));
}

BOOST_FIXTURE_TEST_CASE(a_broker_that_is_down_is_named_and_tried_again_with_a_backoff, reader) {
  options.properties["reconnect.backoff.ms"] = options.properties["reconnect.backoff.max.ms"] = "40";
  kafka.on(api::api_versions, [](exchange& next) { next.drop(); });
  append(first);
  start(first);
  TAKE_UNTIL(*this, contains(client().connection_problem(), address_of(port_1)));
  BOOST_REQUIRE(take_during(api::api_versions, 6));
  const auto sent = kafka.requests();
  // An attempt may take two connections, for two versions, and jitter may halve the backoff.
  BOOST_TEST((sent.at(6).time - sent[0].time >= 3 * 20ms));
  kafka.on(api::api_versions);
  BOOST_TEST(reads_to(first, 5));
  TAKE_UNTIL(*this, client().connection_problem().empty());
}

BOOST_FIXTURE_TEST_CASE(a_leader_that_dies_is_left_for_its_successor, reader) {
  append(first);
  start(first);
  BOOST_REQUIRE(reads_to(first, 5));
  kafka.set_down(port_1);
  TAKE_UNTIL(*this, client().known_end(first) == no_offset);
  move_to_a_new_broker(*this);
  BOOST_TEST(reads_to(first, 10));
}

BOOST_FIXTURE_TEST_CASE(a_broker_that_hangs_does_not_delay_the_others, reader) {
  elect(second, 2);
  kafka.on(api::fetch, [this](exchange& next) { next.is_held = next.asked.port == port_2; });
  start(first);
  start(second);
  TAKE_UNTIL(*this, kafka.held() == 1);
  for (const std::int64_t end : {5, 10, 15}) {
    append(first);
    BOOST_REQUIRE(reads_to(first, end));
  }
}

BOOST_FIXTURE_TEST_CASE(the_bootstrap_addresses_are_used_again_when_no_known_broker_answers, reader) {
  read_through_a_bootstrap_port(*this);
  kafka.set_down(port_1);
  move_to_a_new_broker(*this);
  BOOST_TEST(reads_to(first, 15));
}

BOOST_FIXTURE_TEST_CASE(the_bootstrap_addresses_are_used_again_when_the_metadata_says_so, reader) {
  read_through_a_bootstrap_port(*this);
  kafka.on(api::metadata, [this](exchange& next) {
    if (next.asked.port == port_1) {
      next.answer = {};
      next.answer.error = 129;
    }
  });
  move_to_a_new_broker(*this);
  BOOST_TEST(reads_to(first, 15));
}

BOOST_FIXTURE_TEST_CASE(a_broker_whose_metadata_stays_stale_is_left_for_another, reader) {
  options.broker_timeout = 100ms;
  append(first);
  start(first);
  BOOST_REQUIRE(reads_to(first, 5));
  // Broker 1 is cut off from the controller, and so never hears of the election.
  kafka.on(api::metadata, [this](exchange& next) {
    if (auto* found = next.answer.find(first); found != nullptr && next.asked.port == port_1) {
      found->leader = 1;
      found->epoch = 0;
    }
  });
  elect(first, 2);
  append(first);
  BOOST_TEST(reads_to(first, 10));
}

BOOST_FIXTURE_TEST_CASE(metadata_without_brokers_does_not_strand_the_fetcher, reader) {
  append(first);
  start(first);
  BOOST_REQUIRE(reads_to(first, 5));
  kafka.on(api::metadata, [](exchange& next) { next.answer.ports.clear(); });
  elect(first, 2);
  append(first);
  BOOST_REQUIRE(take_during(api::metadata, 3));
  kafka.on(api::metadata);
  BOOST_TEST(reads_to(first, 10));
}

BOOST_FIXTURE_TEST_CASE(another_cluster_at_the_same_address_is_refused, reader) {
  append(first);
  start(first);
  BOOST_REQUIRE(reads_to(first, 5));
  kafka.with([&](cluster_state& state) {
    state.id = "second-cluster";
    state.log(first).elect(2);
    state.log(first).append();
  });
  TAKE_UNTIL(*this, contains(client().connection_problem(), "second-cluster, and not to first-cluster"));
  BOOST_REQUIRE(take_during(api::metadata, 3));
  BOOST_TEST(seen[first].position == 5);
  BOOST_TEST(kafka.count(api::epoch_end) == 0U);
  BOOST_TEST(std::ranges::count(kafka.requests(api::fetch), port_2, &request::port) == 0);
}

BOOST_FIXTURE_TEST_CASE(a_broker_whose_address_changes_is_connected_to_anew, reader) {
  append(first);
  start(first);
  BOOST_REQUIRE(reads_to(first, 5));
  const auto moved = kafka.place_broker(1); // The old port stays open, and leads nothing.
  append(first);
  BOOST_TEST(reads_to(first, 10));
  BOOST_TEST(kafka.requests(api::fetch).back().port == moved);
}

BOOST_FIXTURE_TEST_CASE(two_brokers_at_one_address_each_keep_their_connection, reader) {
  kafka.with([&](cluster_state& state) { state.ports[2] = port_1; });
  elect(second, 2);
  start(first);
  start(second);
  for (const std::int64_t end : {5, 10, 15}) {
    for (const auto& source : {first, second}) {
      append(source);
      BOOST_REQUIRE(reads_to(source, end));
      elect(source, source == first ? 1 : 2);
    }
  }
  std::set<std::size_t> connections;
  for (const auto& sent : kafka.requests(api::fetch))
    connections.insert(sent.connection);
  BOOST_TEST(connections.size() == 2U);
}

BOOST_FIXTURE_TEST_CASE(a_throttled_response_is_no_error_and_no_end_and_its_time_is_kept, reader) {
  options.properties["socket.timeout.ms"] = "200";
  append(first);
  kafka.on(api::fetch, [is_first = true](exchange& next) mutable {
    next.answer.throttle_ms = std::exchange(is_first, false) ? 300 : 0;
    next.is_held = next.answer.throttle_ms == 0;
    if (!next.is_held)
      next.answer.partitions.clear();
  });
  start(first);
  TAKE_UNTIL(*this, kafka.count(api::fetch) >= 2);
  BOOST_TEST(seen[first].problems.empty());
  BOOST_TEST(seen[first].end == -1);
  kafka.on(api::fetch);
  kafka.release();
  BOOST_TEST(reads_to(first, 5));
  const auto sent = kafka.requests(api::fetch);
  if (sent[0].connection == sent[1].connection) // Otherwise a busy machine has made the first time out.
    BOOST_TEST((sent[1].time - sent[0].time >= 300ms));
}

BOOST_FIXTURE_TEST_CASE(a_throttle_holds_back_only_its_broker_and_none_of_the_records_that_came_with_it, reader) {
  elect(second, 2);
  append(first);
  kafka.on(api::fetch, [this](exchange& next) { next.answer.throttle_ms = next.asked.port == port_1 ? 600'000 : 0; });
  start(first);
  start(second);
  BOOST_REQUIRE(reads_to(first, 5));
  for (const std::int64_t end : {5, 10, 15}) {
    append(second);
    BOOST_REQUIRE(reads_to(second, end));
  }
  BOOST_TEST(requests_for(api::fetch, first).size() == 1U);
  BOOST_TEST(seen[first].problems.empty());
}

BOOST_AUTO_TEST_SUITE_END()
