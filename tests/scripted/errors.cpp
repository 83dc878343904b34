// SPDX-License-Identifier: Apache-2.0
#include "reader.hpp"

using namespace weir;
using namespace weir::test;
using namespace weir::test::scripted;

BOOST_AUTO_TEST_SUITE(errors)

namespace {

using codes = std::initializer_list<std::int16_t>;

/// Reads five records, and then answers the partition with the error while five more wait.
void fail_with(reader& r, std::int16_t error) {
  r.append(r.first);
  r.start(r.first);
  BOOST_REQUIRE(r.reads_to(r.first, 5));
  r.on_partition(api::fetch, r.first, [error](response::partition& next) { next.fail(error); });
  r.append(r.first);
}

void check_reads_on(reader& r) {
  BOOST_TEST(r.seen[r.first].position == 5);
  r.kafka.on(api::fetch);
  BOOST_TEST(r.reads_to(r.first, 10));
}

/// Waits for some more fetches of the partition, and checks that they keep fetch.error.backoff.ms apart.
void check_backs_off(reader& r) {
  // The first retry may come at once, since the leader has most likely moved.
  const auto before = r.requests_for(api::fetch, r.first).size();
  TAKE_UNTIL(r, r.requests_for(api::fetch, r.first).size() >= before + 3);
  const auto sent = r.requests_for(api::fetch, r.first);
  BOOST_TEST((sent[before + 2].time - sent[before + 1].time >= 10ms));
  BOOST_TEST(sent.back().find(r.first)->from == 5);
}

} // namespace

BOOST_AUTO_TEST_CASE(an_error_of_the_whole_fetch_refreshes_the_metadata_and_backs_off) {
  for (const auto error : codes{70, 71, 103, 106, -1}) {
    BOOST_TEST_CONTEXT("error " << error) {
      reader r;
      r.options.broker_timeout = 100ms;
      r.append(r.first);
      r.start(r.first);
      BOOST_REQUIRE(r.reads_to(r.first, 5));
      const auto looks = r.kafka.count(api::metadata);
      r.kafka.on(api::fetch, [error](exchange& next) {
        next.answer.error = error;
        next.answer.partitions.clear();
      });
      r.append(r.first);
      check_backs_off(r);
      TAKE_UNTIL(r, r.kafka.count(api::metadata) > looks && !r.problems_of(r.first).empty());
      check_reads_on(r);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_passing_error_refreshes_the_metadata_backs_off_and_keeps_the_position) {
  for (const auto error : codes{3, 5, 6, 8, 9, 56, 74, 78, 100, 103}) {
    BOOST_TEST_CONTEXT("error " << error) {
      reader r;
      fail_with(r, error);
      BOOST_REQUIRE(r.take_during(api::metadata, 1));
      check_backs_off(r);
      check_reads_on(r);
    }
  }
}

BOOST_FIXTURE_TEST_CASE(a_broker_that_is_behind_our_epoch_is_asked_again_with_that_epoch, reader) {
  elect(first, 1);
  elect(first, 1);
  append(first);
  start(first);
  BOOST_REQUIRE(reads_to(first, 5));
  kafka.with([&](cluster_state& state) {
    state.log(first).append();
    state.log(first).epoch = 1;
  });
  check_backs_off(*this);
  BOOST_TEST(kafka.requests(api::fetch).back().partitions.at(0).current_epoch == 2);
  BOOST_TEST(seen[first].position == 5);
  kafka.with([&](cluster_state& state) { state.log(first).epoch = 2; });
  BOOST_TEST(reads_to(first, 10));
}

BOOST_AUTO_TEST_CASE(an_unknown_partition_is_trouble_if_it_lasts) {
  for (const auto error : codes{3, 100, 103}) {
    reader r;
    r.options.broker_timeout = 100ms;
    fail_with(r, error);
    BOOST_TEST(r.meets(r.first, outcome::trouble, 5));
    check_reads_on(r);
  }
}

BOOST_FIXTURE_TEST_CASE(a_topic_that_is_being_created_is_no_trouble, reader) {
  const topic_partition late{"late", 0};
  start(late);
  BOOST_REQUIRE(take_during(api::metadata, 2));
  kafka.with([&](cluster_state& state) {
    state.create("late");
    state.log(late).append();
  });
  BOOST_TEST(reads_to(late, 5));
  BOOST_TEST(seen[late].problems.empty());
}

BOOST_FIXTURE_TEST_CASE(a_partition_that_the_topic_lacks_is_trouble_if_it_lasts, reader) {
  options.broker_timeout = 100ms;
  const topic_partition missing{"orders", 9};
  start(missing);
  BOOST_TEST(meets(missing, outcome::trouble, 0));
}

BOOST_FIXTURE_TEST_CASE(a_denied_fetch_or_lookup_is_reported_once_and_tried_again_slowly, reader) {
  kafka.on(api::fetch, [this, left = 2](exchange& next) mutable {
    if (auto* found = next.answer.find(first); found != nullptr && left-- > 0)
      found->fail(29);
  });
  kafka.on(api::metadata, [](exchange& next) {
    for (auto& topic : next.answer.topics)
      topic = topic.name == "other" ? response::topic{topic.name, 0, 29} : topic;
  });
  for (const auto& source : {first, other}) {
    append(source);
    start(source);
    BOOST_TEST(meets(source, outcome::denied, 0));
  }
  kafka.on(api::metadata);
  for (const auto& source : {first, other}) {
    BOOST_TEST(reads_to(source, 5));
    BOOST_TEST(seen[source].problems.size() == 1U);
  }
  const auto sent = requests_for(api::fetch, first);
  BOOST_TEST((sent.at(1).time - sent[0].time >= 500ms));
}

BOOST_FIXTURE_TEST_CASE(a_corrupt_message_is_unreadable, reader) {
  fail_with(*this, 2);
  BOOST_TEST(meets(first, outcome::unreadable, 5));
}

BOOST_AUTO_TEST_CASE(an_unsupported_version_or_codec_is_left_to_librdkafka) {
  for (const auto error : codes{35, 76}) {
    reader r;
    fail_with(r, error);
    BOOST_TEST(r.meets(r.first, outcome::unsupported, 5));
  }
}

BOOST_FIXTURE_TEST_CASE(a_preferred_replica_is_left_to_librdkafka, reader) {
  append(first);
  on_partition(api::fetch, first, [](response::partition& next) {
    next.batches.clear();
    next.preferred_replica = 2;
  });
  start(first, 2);
  BOOST_TEST(meets(first, outcome::unsupported, 2));
  BOOST_TEST(contains(problems_of(first), "follower"));
}

BOOST_AUTO_TEST_CASE(any_other_error_is_trouble_and_is_tried_again) {
  for (const auto error : codes{-1, 7, 109, 9999}) {
    BOOST_TEST_CONTEXT("error " << error) {
      reader r;
      fail_with(r, error);
      BOOST_REQUIRE(r.meets(r.first, outcome::trouble, 5));
      BOOST_TEST(!r.seen[r.first].problems[0].text.empty());
      BOOST_TEST(r.client().known_end(r.first) == no_offset);
      check_backs_off(r);
      check_reads_on(r);
      BOOST_TEST(r.client().known_end(r.first) == offset{10});
    }
  }
}

BOOST_FIXTURE_TEST_CASE(the_backoff_of_one_partition_does_not_delay_the_others, reader) {
  options.properties["fetch.error.backoff.ms"] = "300000";
  start(second);
  fail_with(*this, -1);
  BOOST_REQUIRE(meets(first, outcome::trouble, 5));
  for (const std::int64_t end : {5, 10, 15}) {
    append(second);
    BOOST_REQUIRE(reads_to(second, end));
  }
}

BOOST_AUTO_TEST_CASE(an_offset_outside_the_log_is_out_of_range_and_stops_the_partition) {
  for (const std::int64_t from : {4, 11}) {
    reader r;
    r.append(r.first, {.count = 2});
    r.kafka.with([&](cluster_state& state) { state.log(r.first).start = 5; });
    r.start(r.first, from);
    r.start(r.second);
    BOOST_TEST(r.meets(r.first, outcome::out_of_range, from));
    BOOST_REQUIRE(r.take_during(api::fetch, 3));
    BOOST_TEST(r.requests_for(api::fetch, r.first).size() == 1U);
    r.start(r.first, 5);
    TAKE_UNTIL(r, r.seen[r.first].records == range(5, 10));
  }
}

BOOST_FIXTURE_TEST_CASE(retention_that_overtakes_a_reader_is_out_of_range_and_no_truncation, reader) {
  append(first);
  start(first);
  BOOST_REQUIRE(reads_to(first, 5));
  kafka.with([&](cluster_state& state) {
    state.log(first).append({.count = 2});
    state.log(first).start = 10;
  });
  BOOST_TEST(meets(first, outcome::out_of_range, 5));
}

BOOST_FIXTURE_TEST_CASE(the_records_before_an_error_that_stops_the_partition_come_first, reader) {
  append(first);
  kafka.on(api::fetch, [](exchange& next) {
    if (next.asked.partitions.at(0).from == 5)
      next.answer.partitions.at(0).fail(2);
  });
  seen[first].credit = 0;
  start(first);
  take_for(50ms);
  seen[first].credit = SIZE_MAX;
  BOOST_TEST(meets(first, outcome::unreadable, 5));
  CHECK_SAME(seen[first].records, range(0, 5));
}

BOOST_AUTO_TEST_SUITE_END()
