// SPDX-License-Identifier: Apache-2.0

#include "support/totals_fixture.hpp"

#include <weir/weir.hpp>

using namespace weir;
using namespace weir::test;

namespace {

using partition_set = std::set<std::int32_t>;

partition_set partitions_of(const consumer_base& member) {
  partition_set all;
  for (const auto& next : open_partitions(member))
    all.insert(next.source.partition);
  return all;
}

/// Of 6 partitions, Platinum has 0 to 3.
struct bucket_fixture : fixture {
  bucket_fixture() {
    make_topic(6);
    options.buckets = writing.buckets;
    options.metadata_refresh = 200ms;
    writing.topic = topic;
  }

  text_consumer join(const std::string& bucket, const sink& receiver) {
    options.bucket = bucket;
    return spawn(receiver);
  }

  /// Sends 200 records, whose keys differ after the prefix if they `vary`. Gives the partitions that took them.
  static partition_set spread_of(const producer& writer, const std::string& prefix, bool vary = true) {
    record_set records;
    for (int i = 0; i < 200; ++i)
      records.add(outgoing<std::string, std::string>{prefix + std::to_string(vary ? i : 0), "value"});
    partition_set all;
    for (const auto report = must(writer.send(records)); const auto& next : report.records)
      all.insert(next.partition);
    return all;
  }

  producer_options writing{.brokers = kafka.address(),
                           .buckets = {{"Gold", 30}, {"Platinum", 70}},
                           .properties = {{"topic.metadata.refresh.interval.ms", "200"}},
                           .logger = log.logger()};
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(buckets, bucket_fixture)

BOOST_AUTO_TEST_CASE(records_stay_in_their_bucket_by_key_or_in_turn) {
  writing.bucket_delimiter = "|";
  const auto by_key = must(spawn_producer(system, writing));
  BOOST_CHECK(spread_of(by_key, "Platinum|") == (partition_set{0, 1, 2, 3}));
  BOOST_CHECK(spread_of(by_key, "Gold|") == (partition_set{4, 5}));
  BOOST_TEST(spread_of(by_key, "Gold|", false).size() == 1U);
  writing.partitioner = partitioner::round_robin;
  BOOST_CHECK(spread_of(must(spawn_producer(system, writing)), "Gold|", false) == (partition_set{4, 5}));
}

BOOST_AUTO_TEST_CASE(a_record_of_an_unknown_bucket_follows_the_policy) {
  BOOST_TEST(spread_of(must(spawn_producer(system, writing)), "Tin-").size() == 6U);
  writing.unknown_bucket = unknown_bucket::last;
  BOOST_CHECK(spread_of(must(spawn_producer(system, writing)), "Tin-") == (partition_set{4, 5}));
  writing.unknown_bucket = unknown_bucket::refuse;
  const auto strict = must(spawn_producer(system, writing));
  using text_out = outgoing<std::string, std::string>;
  BOOST_TEST(fails_with(strict.send(text_out{"Tin-1", "value"}), errc::unknown_partition, "a bucket's name"));
  BOOST_TEST(succeeds(strict.send(text_out{"Tin-1", "value", kafka.create_topic(1)})));
}

BOOST_AUTO_TEST_CASE(a_layout_with_an_empty_bucket_is_refused_on_both_sides) {
  make_topic(5);
  writing.topic = topic;
  options.buckets = writing.buckets = {{"A", 50}, {"B", 30}, {"C", 20}};
  options.bucket = "A";
  BOOST_TEST(fails_with(spawn_producer(system, writing), errc::invalid_option, "the bucket 'C' gets none"));
  BOOST_TEST(fails_with(try_spawn(), errc::invalid_option, "the bucket 'C' gets none"));
}

BOOST_AUTO_TEST_CASE(the_members_of_a_bucket_share_it_evenly_and_take_over_from_each_other) {
  const sink platinum{system};
  const sink gold{system};
  const auto first = join("Platinum", platinum);
  const auto second = join("Platinum", platinum);
  const auto other = join("Gold", gold);
  AWAIT(partitions_of(first).size() == 2U && partitions_of(second).size() == 2U && partitions_of(other).size() == 2U);
  kafka.fill(topic, 6, 10);
  AWAIT(platinum.count() == 40U);
  must(first.stop());
  kafka.fill(topic, 6, 10);
  AWAIT(platinum.count() >= 80U && gold.count() >= 40U);
  must(second.stop());
  must(other.stop());
  for (std::int32_t partition = 0; partition < 6; ++partition)
    CHECK_SAME((partition < 4 ? platinum : gold).seen(partition), range(0, 20));
  BOOST_TEST(platinum.count() + gold.count() == 120U);
  CHECK_SAME(committed(), offsets(6, 20));
}

BOOST_AUTO_TEST_CASE(added_partitions_move_the_layout_and_offsets_follow_into_the_other_bucket) {
  const sink platinum{system};
  const sink gold{system};
  const auto writer = must(spawn_producer(system, writing));
  const auto first = join("Platinum", platinum);
  const auto other = join("Gold", gold);
  kafka.fill(topic, 6, 10);
  AWAIT(is_done_at(other, {10, 10}));
  must(other.commit());
  kafka.grow_topic(topic, 10);
  AWAIT(partitions_of(first) == partition_set{0, 1, 2, 3, 4, 5, 6} && partitions_of(other) == partition_set{7, 8, 9});
  kafka.fill(topic, 10, 5);
  AWAIT(platinum.count() >= 75U && gold.count() >= 35U);
  CHECK_SAME(platinum.seen(4), range(10, 15));
  CHECK_SAME(gold.seen(4), range(0, 10));
  CHECK_SAME(gold.seen(9), range(0, 5));
  AWAIT(spread_of(writer, "Gold-") == partition_set{7, 8, 9});
}

BOOST_AUTO_TEST_CASE(a_pool_reads_one_bucket_to_its_end) {
  kafka.fill(topic, 6, 100);
  std::array<std::atomic<int>, 6> handled{};
  const auto workers = must(spawn_pool<std::string, std::string>(system, {.workers = 3}, [&](const text_record& next) {
    ++handled.at(static_cast<std::size_t>(next.partition));
  }));
  options.bucket = "Gold";
  options.until_end = true;
  options.pollers = 2;
  const auto running = must(try_spawn());
  workers.read(running);
  must(running.wait());
  CHECK_SAME(offsets(handled.begin(), handled.end()), (offsets{0, 0, 0, 0, 100, 100}));
}

BOOST_FIXTURE_TEST_CASE(the_state_of_a_region_follows_a_partition_into_another_bucket, totals_fixture) {
  output = kafka.create_topic(2);
  options.buckets = {{"A", 50}, {"B", 50}};
  options.metadata_refresh = 200ms;
  options.bucket = "A";
  const auto first = spawn_totals();
  options.bucket = "B";
  const auto second = spawn_totals();
  feed(400);
  AWAIT(checkpointed() == fed);
  BOOST_CHECK(partitions_of(second) == (partition_set{2, 3}));
  must(open_store().accept_partitions(topic, 8));
  kafka.grow_topic(topic, 8);
  feed(400);
  AWAIT(partitions_of(first) == partition_set{0, 1, 2, 3} && partitions_of(second) == partition_set{4, 5, 6, 7});
  feed(400);
  check_exact();
}

BOOST_AUTO_TEST_SUITE_END()
