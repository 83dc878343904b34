// SPDX-License-Identifier: Apache-2.0

#include "support/checks.hpp"

#include <weir/config/detail/priority_settings.hpp>
#include <weir/runtime/kafka/bucket_partitioner.hpp>
#include <weir/runtime/kafka/library.hpp>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

using bucket_ranges = std::vector<bucket_range>;

expected<settings> settle_consumer(consumer_options options) {
  options.brokers = "localhost:9092";
  return make_settings(options, kafka::loaded_library());
}

expected<producer_settings> settle_writer(producer_options options) {
  options.brokers = "localhost:9092";
  return make_producer_settings(options, kafka::loaded_library());
}

property_map java_buckets() {
  return {{"bucket.priority.topic", "orders"},
          {"bucket.priority.buckets", "Platinum, Gold"},
          {"bucket.priority.allocation", "70%, 30"},
          {"bucket.priority.delimiter", "|"},
          {"bucket.priority.bucket", "Gold"},
          {"bucket.priority.fallback.partitioner", "com.riferrei.kafka.core.DiscardPartitioner"},
          {"partition.assignment.strategy", "com.riferrei.kafka.core.BucketPriorityAssignor"}};
}

} // namespace

BOOST_AUTO_TEST_SUITE(priority_options)

BOOST_AUTO_TEST_CASE(levels_have_the_names_and_shares_of_the_flipkart_client) {
  BOOST_CHECK(exponential_weights("jobs", 3) == (topic_weights{{"jobs-0", 1}, {"jobs-1", 2}, {"jobs-2", 4}}));
  BOOST_TEST(must(settle_consumer({.priorities = exponential_weights("jobs", 20)})).topics.size() == 20U);
  BOOST_TEST(fails_with(settle_consumer({.priorities = exponential_weights("jobs", 21)}), errc::invalid_option,
                        "'jobs-20' is 1048576"));
  BOOST_TEST(fails_with(settle_consumer({.priorities = exponential_weights("jobs", 99)}), errc::invalid_option,
                        "32 is the most"));
}

BOOST_AUTO_TEST_CASE(bad_priorities_are_refused_with_the_reason) {
  const topic_weights two{{"a", 1}, {"b", 2}};
  const topic_weights three{{"a", 1}, {"b", 2}, {"c", 3}};
  for (const auto& [options, reason] : std::vector<std::pair<consumer_options, std::string>>{
           {{.priorities = {{"a", 0}}}, "the weight of 'a' is 0"},
           {{.priorities = {{"a b", 1}}}, "'a b' is not a valid name"},
           {{.topics = {"a"}, .priorities = two}, "cannot be combined with topics"},
           {{.topics = {"a"}, .priority_mode = priority_mode::strict}, "needs priorities"},
           {{.priorities = two, .least_share = 5}, "needs priority_mode strict"},
           {{.priorities = three, .priority_mode = priority_mode::strict, .least_share = 34}, "more than 100%"}})
    BOOST_TEST(fails_with(settle_consumer(options), errc::invalid_option, reason));
  topic_weights read;
  must(add_weights("a=1, b = 2", read));
  BOOST_CHECK(read == two);
  BOOST_TEST(fails_with(add_weights("a=3", read), errc::invalid_option, "'a' is named twice"));
  BOOST_TEST(fails_with(add_weights("c", read), errc::invalid_option, "'c' is not TOPIC=WEIGHT"));
  BOOST_TEST(fails_with(add_weights("c=1.5", read), errc::invalid_option, "1.5"));
}

BOOST_AUTO_TEST_CASE(layouts_are_those_of_the_java_partitioner) {
  BOOST_CHECK(must(bucket_layout({{"A", 70}, {"B", 30}}, 6)) == (bucket_ranges{{"A", 0, 4}, {"B", 4, 2}}));
  BOOST_CHECK(must(bucket_layout({{"A", 20}, {"B", 30}, {"C", 50}}, 10)) ==
              (bucket_ranges{{"C", 0, 5}, {"B", 5, 3}, {"A", 8, 2}}));
  BOOST_CHECK(must(bucket_layout({{"A", 34}, {"B", 33}, {"C", 33}}, 4)) ==
              (bucket_ranges{{"A", 0, 2}, {"B", 2, 1}, {"C", 3, 1}}));
  BOOST_CHECK(must(bucket_layout({{"A", 50}, {"B", 50}}, 5)) == (bucket_ranges{{"A", 0, 3}, {"B", 3, 2}}));
  BOOST_CHECK(must(bucket_layout({{"A", 53}, {"B", 47}}, 50)) == (bucket_ranges{{"A", 0, 26}, {"B", 26, 24}}));
  BOOST_TEST(fails_with(bucket_layout({{"A", 50}, {"B", 30}, {"C", 20}}, 5), errc::invalid_option,
                        "with 5 partitions, the bucket 'C' gets none"));
}

BOOST_AUTO_TEST_CASE(bad_buckets_are_refused_with_the_reason) {
  const bucket_shares two{{"A", 70}, {"B", 30}};
  for (const auto& [options, reason] : std::vector<std::pair<consumer_options, std::string>>{
           {{.topics = {"t"}, .buckets = {{"A", 70}, {"B", 20}}, .bucket = "A"}, "add up to 90"},
           {{.topics = {"t"}, .buckets = {{"A", 110}, {"B", -10}}, .bucket = "A"}, "'A' has 110%"},
           {{.topics = {"t"}, .buckets = {{"A", 50}, {"A", 50}}, .bucket = "A"}, "named twice"},
           {{.topics = {"t"}, .buckets = {{"", 100}}}, "needs a name"},
           {{.topics = {"t"}, .buckets = two}, "needs bucket,"},
           {{.topics = {"t"}, .bucket = "A"}, "needs buckets"},
           {{.topics = {"t"}, .buckets = two, .bucket = "a"}, "letter case counts"},
           {{.topics = {"t", "u"}, .buckets = two, .bucket = "A"}, "exactly one topic"},
           {{.topics = {"t"}, .partitions = {0}, .buckets = two, .bucket = "A"}, "partitions"},
           {{.topics = {"t"}, .properties = java_buckets()}, "not that of bucket.priority.topic"},
           {{.topics = {"t"}, .properties = {{"bucket.priority.buckets", "A,B"}}}, "allocation has 0"}})
    BOOST_TEST(fails_with(settle_consumer(options), errc::invalid_option, reason));
  BOOST_TEST(fails_with(settle_writer({.buckets = two}), errc::invalid_option, "needs topic"));
  BOOST_TEST(fails_with(settle_writer({.topic = "t", .buckets = {{"A-1", 100}}}), errc::invalid_option,
                        "holds bucket_delimiter"));
}

BOOST_AUTO_TEST_CASE(one_java_properties_file_serves_the_consumer_and_the_producer) {
  const auto reader = must(settle_consumer({.properties = java_buckets(), .dead_letter_topic = "dead"}));
  BOOST_CHECK(reader.reads.topics == std::set<std::string>{"orders"});
  BOOST_CHECK(reader.reads.part_of(6) == (bucket_range{"Gold", 4, 2}));
  BOOST_TEST(reader.output->buckets.empty());

  const auto writer = must(settle_writer({.properties = java_buckets()}));
  BOOST_CHECK(writer.topic == "orders" && writer.unknown_bucket == unknown_bucket::refuse);
  BOOST_TEST(find_bucket(writer, " Gold |7|8") == &writer.buckets.at(1));
  BOOST_TEST(find_bucket(writer, "Platinum") == writer.buckets.data());
  BOOST_CHECK(!find_bucket(writer, "gold|7") && !find_bucket(writer, "Gold-7") && !find_bucket(writer, std::nullopt));
}

BOOST_AUTO_TEST_SUITE_END()
