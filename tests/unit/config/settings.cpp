// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"

#include <weir/config/detail/option_table.hpp>
#include <weir/config/detail/settings.hpp>
#include <weir/runtime/kafka/library.hpp>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

constexpr library_version old_library{2, 0, 2};
constexpr library_version new_library{2, 14, 1};

/// Applies `NAME=TEXT` pairs as the command line would, on top of a broker address.
expected<settings> configure(const std::vector<std::string>& pairs, library_version version = new_library) {
  consumer_options options{.brokers = "localhost:9092"};
  for (const auto& pair : pairs) {
    const auto equals = pair.find('=');
    const auto entry = std::ranges::find(detail::option_table(), pair.substr(0, equals), &detail::option::name);
    BOOST_REQUIRE(entry != detail::option_table().end());
    if (const auto parsed = entry->binding.parse(options, pair.substr(equals + 1)); !parsed)
      return fail(parsed.error());
  }
  auto library = kafka::loaded_library();
  library.version = version;
  return make_settings(options, library);
}

} // namespace

BOOST_AUTO_TEST_SUITE(options)

BOOST_AUTO_TEST_CASE(each_refusal_gives_its_reason) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> refusals{
      {{}, "nothing to read"},
      {{"topics= , "}, "nothing to read"},
      {{"topics=a", "brokers= "}, "no brokers"},
      {{"topics=a", "brokers=host:99999"}, "'host:99999' is not HOST:PORT"},
      {{"topics=a", "pattern=a"}, "pattern cannot be combined with topics"},
      {{"pattern=a", "partitions=0"}, "pattern cannot be combined with partitions"},
      {{"pattern=a", "start_position=offset"}, "pattern cannot be combined with start_position offset"},
      {{"control_input=true", "partitions=0"}, "partitions needs topics"},
      {{"control_input=true", "start_position=offset"}, "control input cannot be combined with start_position offset"},
      {{"topics=a", "max_retry_backoff=99ms"}, "max_retry_backoff is less than retry_backoff"},
      {{"control_input=true", "until_end=true"}, "control input cannot be combined with until_end"},
      {{"topics=a", "max_restarts=-1"}, "max_restarts: -1 is out of range"},
      {{"topics=a", "properties=security.protocol=sasl_ssl", "properties=sasl.mechanism=OAUTHBEARER"},
       "nothing gives a token"},
      {{"pattern=a("}, "not a valid regular expression: missing )"},
      {{"pattern=" + std::string(20'000, 'a')}, "longer than 16384 bytes"},
      {{"topics=a", "start_position=Time"}, "needs start_time"},
      {{"topics=a", "start_time=5"}, "start_time needs start_position time"},
      {{"topics=a", "start_position=offset", "partitions=0"}, "needs start_offsets"},
      {{"topics=a", "start_position=offset", "start_offsets=0"}, "needs partitions"},
      {{"topics=a", "start_position=offset", "partitions=0,1", "start_offsets=0"}, "differ in length"},
      {{"topics=a,b", "start_position=offset", "partitions=0", "start_offsets=0"}, "one topic only"},
      {{"topics=a", "start_offsets=0"}, "start_offsets needs start_position offset"},
      {{"topics=a", "commit_count=5", "commit_period=1s"}, "commit_count cannot be combined"},
      {{"topics=a", "commit_count=0"}, "commit_count: 0 is out of range"},
      {{"topics=a", "commit_count=-3"}, "commit_count: -3 is out of range"},
      {{"topics=a", "commit_period=99ms"}, "it takes 100ms to"},
      {{"topics=a", "batch_size=0"}, "batch_size: 0"},
      {{"topics=a", "pollers=0"}, "pollers: 0"},
      {{"topics=a", "memory_budget=1KiB"}, "memory_budget: 1KiB"},
      {{"topics=a", "partitions=-1"}, "-1 is out of range"},
      {{"topics=a", "partitions=4294967296"}, "out of range"},
      {{"topics=a", "partitions=1 1"}, "a partition twice"},
      {{"topics=^a.*"}, "not a valid name"},
      {{"topics=a", "static_member=m"}, "static_member needs group management"},
      {{"topics=a", "replay=again"}, "replay needs a start_position"},
      {{"topics=a", "start_position=middle"}, "not one of default, beginning, end, time, offset"},
      {{"topics=a", "properties=auto.offset.reset=sometimes"}, "auto.offset.reset cannot be 'sometimes'"},
  };
  for (const auto& [pairs, reason] : refusals)
    BOOST_TEST(fails_with(configure(pairs), errc::invalid_option, reason));
}

BOOST_AUTO_TEST_CASE(errors_quote_no_password) {
  for (const auto* pair : {"properties=sasl.password:hunter2", "brokers=me:hunter2@host:9092"}) {
    const auto result = configure({"topics=a", pair});
    BOOST_REQUIRE(!result);
    BOOST_TEST(!contains(result.error().message, "hunter2"));
  }
}

BOOST_AUTO_TEST_CASE(topic_lists_tolerate_commas_blanks_and_repeats) {
  CHECK_SAME(must(configure({"topics= b, a ,,c", "topics=a"})).topics, (std::vector<std::string>{"a", "b", "c"}));
}

BOOST_AUTO_TEST_CASE(a_pattern_matches_whole_names_and_no_internal_topic) {
  const auto digits = must(topic_pattern::compile(R"(log-\d+|other)"));
  BOOST_TEST(digits.matches("log-12"));
  BOOST_TEST(!digits.matches("log-12x"));
  BOOST_TEST(!digits.matches("another"));
  BOOST_TEST(!must(topic_pattern::compile(".*")).matches("__consumer_offsets"));
}

BOOST_AUTO_TEST_CASE(only_a_group_id_from_the_user_without_partitions_joins_a_group) {
  const auto anonymous = must(configure({"topics=a"}));
  BOOST_TEST(!anonymous.joins_group());
  BOOST_TEST(!anonymous.client_id.empty());
  BOOST_TEST(anonymous.group_id.empty());
  BOOST_TEST(contains(anonymous.warnings.at(0), "will not survive a restart"));
  BOOST_TEST(must(configure({"topics=a", "group_id=g"})).joins_group());
  BOOST_TEST(!must(configure({"topics=a", "group_id=g", "partitions=0"})).joins_group());
}

BOOST_AUTO_TEST_CASE(protocols_are_refused_where_librdkafka_is_unsafe) {
  BOOST_CHECK(must(configure({"topics=a"}, old_library)).group_protocol == group_protocol::eager);
  BOOST_CHECK(must(configure({"topics=a"}, {2, 10, 1})).group_protocol == group_protocol::cooperative);
  BOOST_TEST(fails_with(configure({"topics=a", "group_protocol=cooperative"}, {2, 10, 0}), errc::unsupported,
                        "needs librdkafka 2.10.1"));
  BOOST_TEST(fails_with(configure({"topics=a", "group_protocol=consumer"}, {2, 11, 1}), errc::unsupported,
                        "needs librdkafka 2.12.0"));
  for (const auto* pair : {"group_protocol=consumer", "properties=group.protocol=consumer"}) {
    BOOST_CHECK(must(configure({"topics=a", pair}, {2, 12, 0})).group_protocol == group_protocol::consumer);
  }
}

BOOST_AUTO_TEST_CASE(options_win_over_properties_and_auto_commit_is_forced_off) {
  const auto result =
      must(configure({"topics=a", "client_id=mine", "properties=client.id=theirs", "properties=group.id=g",
                      "properties=enable.auto.commit=true", "properties=max.poll.interval.ms=5000"}));
  BOOST_TEST(result.client_id == "mine");
  BOOST_TEST(result.group_id == "g");
  BOOST_TEST(result.revoke_timeout.count() == 4000);
  BOOST_TEST(result.properties.size() == 1U);
  BOOST_TEST(contains(result.warnings.at(0), "enable.auto.commit: Weir commits acknowledged records itself, every 5s"));
}

BOOST_AUTO_TEST_CASE(max_poll_records_is_the_batch_size_unless_the_option_is_changed) {
  BOOST_TEST(must(configure({"topics=a", "properties=max.poll.records=7"})).batch_size == 7);
  BOOST_TEST(must(configure({"topics=a", "properties=max.poll.records=7", "batch_size=9"})).batch_size == 9);
}

BOOST_AUTO_TEST_CASE(the_auto_commit_interval_is_the_commit_period_unless_an_option_says_otherwise) {
  std::vector<std::string> pairs{"topics=a", "group_id=g", "properties=enable.auto.commit=true",
                                 "properties=auto.commit.interval.ms=1000"};
  const auto taken = must(configure(pairs));
  BOOST_CHECK(taken.commit_period == 1s && taken.properties.empty());
  BOOST_TEST(taken.warnings.size() == 1U);
  pairs.emplace_back("commit_count=10");
  const auto overruled = must(configure(pairs));
  BOOST_CHECK(!overruled.commit_period && !overruled.loaded.kafka.contains("auto.commit.interval.ms"));
}

BOOST_AUTO_TEST_SUITE_END()
