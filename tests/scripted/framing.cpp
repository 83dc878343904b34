// SPDX-License-Identifier: Apache-2.0
#include "reader.hpp"

using namespace weir;
using namespace weir::test;
using namespace weir::test::scripted;

BOOST_AUTO_TEST_SUITE(framing)

namespace {

using frame_change = std::function<void(std::string&)>;

/// Breaks each response of one kind until the fetcher names the problem. Reading must then go on without a gap.
void check_recovery(reader& r, api key, const cluster::script& fault, std::string_view named) {
  r.append(r.first);
  r.start(r.first);
  BOOST_REQUIRE(r.reads_to(r.first, 5));
  r.kafka.on(key, fault);
  r.kafka.drop_connections();
  r.elect(r.first, 2); // Reading on takes each kind of request.
  r.append(r.first);
  TAKE_UNTIL(r, contains(r.problems_of(r.first), named));
  BOOST_TEST(r.seen[r.first].position == 5);
  r.kafka.on(key);
  BOOST_REQUIRE(r.reads_to(r.first, 10));
  TAKE_UNTIL(r, r.client().connection_problem().empty());
}

void check_each_request(const frame_change& damage, std::string_view named) {
  for (const auto key : {api::api_versions, api::metadata, api::epoch_end, api::fetch}) {
    BOOST_TEST_CONTEXT("request " << static_cast<int>(key)) {
      reader r;
      check_recovery(r, key, [&](exchange& next) { next.damage = damage; }, named);
    }
  }
}

} // namespace

BOOST_AUTO_TEST_CASE(an_oversized_response_names_the_limit) {
  const auto inflate = [](exchange& next) { next.damage = [](std::string& frame) { frame[0] = '\x7f'; }; };
  for (const auto key : {api::api_versions, api::metadata, api::epoch_end, api::fetch}) {
    reader r;
    check_recovery(r, key, inflate,
                   key == api::api_versions ? "the limit before the login" : "receive.message.max.bytes");
  }
}

BOOST_AUTO_TEST_CASE(a_negative_size_is_refused) {
  check_each_request([](std::string& frame) { frame.replace(0, 4, "\xff\xff\xff\xfe"); }, "its size is -2");
}

BOOST_AUTO_TEST_CASE(a_response_to_another_request_is_refused) {
  check_each_request([](std::string& frame) { frame[5] ^= 1; }, "correlation");
}

BOOST_AUTO_TEST_CASE(a_response_that_ends_too_soon_is_called_damaged) {
  check_each_request(
      [](std::string& frame) {
        frame.resize(frame.size() - 7);
        set_frame_size(frame);
      },
      "damaged");
}

BOOST_AUTO_TEST_CASE(a_silent_broker_times_out) {
  for (const auto key : {api::api_versions, api::metadata, api::epoch_end, api::fetch}) {
    reader r;
    r.options.properties["socket.timeout.ms"] = "100";
    r.options.properties["socket.connection.setup.timeout.ms"] = "1000";
    check_recovery(r, key, [](exchange& next) { next.is_held = true; }, "time");
  }
}

BOOST_FIXTURE_TEST_CASE(a_response_that_stalls_halfway_times_out, reader) {
  options.properties["socket.timeout.ms"] = "100";
  const auto stall = [](exchange& next) { next.damage = [](std::string& frame) { frame.resize(frame.size() / 2); }; };
  check_recovery(*this, api::fetch, stall, "time");
}

BOOST_FIXTURE_TEST_CASE(a_connection_that_ends_inside_a_response_names_the_broker, reader) {
  const auto cut = [](exchange& next) {
    next.closes = true;
    next.damage = [](std::string& frame) { frame.pop_back(); };
  };
  check_recovery(*this, api::fetch, cut, address_of(port_2));
}

BOOST_FIXTURE_TEST_CASE(the_timeout_begins_after_the_fetch_wait, reader) {
  options.properties["socket.timeout.ms"] = "100";
  options.properties["fetch.wait.max.ms"] = "20000";
  start(first);
  append(first);
  BOOST_REQUIRE(reads_to(first, 5));
  TAKE_UNTIL(*this, kafka.requests(api::fetch).back().partitions.at(0).from == 5);
  const auto connection = kafka.requests(api::fetch).back().connection;
  take_for(300ms);
  BOOST_TEST(kafka.requests(api::fetch).back().connection == connection);
}

BOOST_AUTO_TEST_CASE(a_fetch_response_that_is_cut_in_its_fields_or_its_batch_skips_no_record) {
  for (const auto version : std::initializer_list<std::int16_t>{11, 16}) {
    reader r;
    r.options.properties["reconnect.backoff.ms"] = r.options.properties["reconnect.backoff.max.ms"] = "1";
    r.options.properties["fetch.error.backoff.ms"] = "1";
    r.kafka.with([&](cluster_state& state) { state.caps[api::fetch] = version; });
    r.append(r.first, {.records = 1});
    r.kafka.on(api::fetch, [kept = std::size_t{4}](exchange& next) mutable {
      next.damage = [size = kept += 21](std::string& frame) {
        frame.resize(std::min(size, frame.size()));
        set_frame_size(frame);
      };
    });
    r.start(r.first);
    BOOST_TEST(r.reads_to(r.first, 1));
    BOOST_TEST(r.kafka.count(api::fetch) > 5U);
  }
}

BOOST_FIXTURE_TEST_CASE(partitions_that_were_not_asked_for_are_dropped, reader) {
  for (const auto& source : {first, second, other})
    append(source);
  kafka.on(api::fetch, [this](exchange& next) {
    auto wider = next.asked;
    for (const auto& source : {second, other})
      wider.partitions.push_back(
          {.source = source, .id = next.state.topics[source.topic].id, .from = 0, .max_bytes = 999});
    std::ranges::reverse(wider.partitions);
    next.answer = next.state.answer(wider);
  });
  start(first);
  BOOST_REQUIRE(take_during(api::fetch, 3));
  kafka.on(api::fetch);
  append(first);
  BOOST_TEST(reads_to(first, 10));
  BOOST_TEST(seen.size() == 1U);
}

BOOST_FIXTURE_TEST_CASE(a_partition_that_comes_in_place_of_another_is_dropped, reader) {
  append(first);
  append(second);
  on_partition(api::fetch, first, [this](response::partition& next) { next.source = second; });
  start(first);
  BOOST_REQUIRE(take_during(api::fetch, 3));
  BOOST_TEST(seen[first].records.empty());
  kafka.on(api::fetch);
  start(second);
  BOOST_TEST(reads_to(first, 5));
  BOOST_TEST(reads_to(second, 5));
}

BOOST_FIXTURE_TEST_CASE(a_partition_that_the_responses_leave_out_is_trouble, reader) {
  options.broker_timeout = 100ms;
  append(first);
  kafka.on(api::fetch, [](exchange& next) { next.answer.partitions.clear(); });
  start(first);
  BOOST_TEST(meets(first, outcome::trouble, 0));
  kafka.on(api::fetch);
  BOOST_TEST(reads_to(first, 5));
}

BOOST_FIXTURE_TEST_CASE(a_partition_that_comes_twice_is_read_once, reader) {
  start(first);
  start(second);
  const auto asks_for_both = [&] {
    const auto sent = requests_for(api::fetch, first);
    return !sent.empty() && sent.back().find(second);
  };
  TAKE_UNTIL(*this, asks_for_both());
  kafka.on(api::fetch, [this](exchange& next) {
    if (const auto* twice = next.answer.find(first))
      next.answer.partitions.assign(next.answer.partitions.size(), response::partition{*twice});
  });
  append(first);
  append(second);
  BOOST_REQUIRE(take_during(api::fetch, 3));
  kafka.on(api::fetch);
  append(first);
  BOOST_TEST(reads_to(first, 10));
  BOOST_TEST(reads_to(second, 5));
}

BOOST_FIXTURE_TEST_CASE(a_broker_has_one_fetch_at_a_time, reader) {
  kafka.on(api::fetch, [](exchange& next) { next.is_held = true; });
  append(first);
  append(second);
  start(first);
  TAKE_UNTIL(*this, kafka.held() == 1);
  start(second);
  take_for(50ms);
  BOOST_TEST(kafka.held() == 1U);
  kafka.on(api::fetch);
  kafka.release();
  BOOST_TEST(reads_to(first, 5));
  BOOST_TEST(reads_to(second, 5));
}

BOOST_AUTO_TEST_CASE(a_response_from_before_a_stop_and_a_start_is_dropped_with_its_errors) {
  for (const auto error : {std::int16_t{0}, code::out_of_range, std::int16_t{2}}) {
    for (const std::int64_t from : {0, 5, 10}) {
      reader r;
      r.append(r.first, {.count = 4});
      r.kafka.on(api::fetch, [error](exchange& next) {
        next.is_held = true;
        if (error != 0)
          next.answer.partitions.at(0).fail(error);
      });
      r.start(r.first, 5);
      TAKE_UNTIL(r, r.kafka.held() == 1);
      r.stop(r.first);
      r.start(r.first, from);
      r.kafka.on(api::fetch);
      r.kafka.release();
      TAKE_UNTIL(r, r.seen[r.first].end == 20 || !r.seen[r.first].problems.empty());
      CHECK_SAME(r.seen[r.first].records, range(from, 20));
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
