// SPDX-License-Identifier: Apache-2.0
#include "support/command_fixture.hpp"

#include <csignal>

using namespace weir;
using namespace weir::test;

namespace {

struct looking_fixture : command_fixture {
  [[nodiscard]] process_result look(const words& more) const { return run(command("consume", topic, more)); }

  /// The values that a look prints up to the end, sorted and joined by blanks.
  [[nodiscard]] std::string seen(const words& more) const {
    const auto result = look(concat({"-e", "-f", "value"}, more));
    BOOST_REQUIRE_MESSAGE(result.status == 0, result.errors);
    auto lines = lines_of(result.output);
    std::ranges::sort(lines);
    std::string joined;
    for (const auto& line : lines)
      joined.append(joined.empty() ? "" : " ").append(line);
    return joined;
  }

  /// A record whose value is its time, in seconds after `base`.
  static input at_second(int second, std::int32_t partition = 0) {
    return {.value = std::to_string(second), .partition = partition, .timestamp = base + (std::int64_t{second} * 1000)};
  }

  static std::string second(int number) { return std::to_string(at_second(number).timestamp); }

  static constexpr std::int64_t base = 1'700'000'000'000; // 2023-11-14T22:13:20Z
  std::string topic = kafka.create_topic(3, unique_name("topic"), 1, {{"retention.ms", "-1"}});
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(command_looking, looking_fixture)

BOOST_AUTO_TEST_CASE(last_counts_records_and_not_markers_or_aborted_ones) {
  kafka.produce(topic, {{"a"}, {"b"}, {"x", {}, 1}});
  kafka.transact(topic, {{"c"}}, true);
  kafka.transact(topic, std::vector<input>(200, {"aborted"}), false);
  kafka.transact(topic, {{"d"}}, true);
  kafka.transact(topic, std::vector<input>(50, {"aborted"}), false);
  const auto commit_open = kafka.begin_transaction(topic, {{"open"}});
  for (const auto* fetcher : {"direct", "librdkafka"})
    BOOST_TEST(seen({"--last", "3", "--fetcher", fetcher}) == "b c d x");
  BOOST_TEST(seen({"--last", "1", "-X", "isolation.level=read_uncommitted"}) == "open x");
  kafka.delete_records({topic, 0}, 1);
  BOOST_TEST(seen({"--last", "9", "-X", "auto.offset.reset=latest"}) == "b c d x");
  commit_open();
}

BOOST_AUTO_TEST_CASE(last_counts_what_compaction_has_left) {
  topic = kafka.create_topic_with(
      {{"cleanup.policy", "compact"}, {"min.cleanable.dirty.ratio", "0"}, {"segment.ms", "1200000"}});
  kafka.produce(topic, {{"a", "a"}, {"b", "b"}});
  kafka.produce(topic, std::vector<input>(100, {"c", "c"}));
  // This record is late enough to begin a segment, which lets Kafka clean the one before.
  kafka.produce(topic, {{"d", "d", 0, (std::chrono::system_clock::now().time_since_epoch() + 40min) / 1ms}});
  AWAIT(values_of(topic).size() == 4);
  BOOST_TEST(seen({"--last", "3"}) == "b c d");
}

BOOST_AUTO_TEST_CASE(last_counts_only_what_passes_the_filter_and_then_follows) {
  kafka.produce(topic, {{"old", "ann"}, {"new", "ann"}});
  kafka.produce(topic, std::vector<input>(500, {"other", "bob"}));
  process follower{command("consume", topic, {"--key", "ann", "--last", "1", "-c", "2", "-f", "value"})};
  follower.read_lines(1);
  kafka.produce(topic, {{"other", "bob"}, {"next", "ann"}});
  BOOST_TEST(follower.finish().output == "new\nnext\n");
}

BOOST_AUTO_TEST_CASE(since_and_until_choose_by_each_timestamp_even_out_of_order) {
  kafka.produce(topic, {at_second(1), at_second(4), at_second(2), at_second(8), at_second(5), at_second(3),
                        at_second(6), at_second(0, 1)});
  for (const std::string reset : {"earliest", "none"})
    BOOST_TEST(seen({"--since", second(3), "-X", "auto.offset.reset=" + reset}) == "3 4 5 6 8");
  BOOST_TEST(look({"--since", "2023-11-14T23:13:23+01:00", "--until", second(6), "-f", "%s "}).output == "4 5 3 ");
  BOOST_TEST(seen({"--until", second(3)}) == "0 1 2");
  BOOST_TEST(seen({"--until", second(5), "--last", "2"}) == "0 2 3");
  BOOST_TEST(seen({"--since", second(6), "--last", "3"}) == "6 8");
  BOOST_TEST(seen({"--end-time", second(5)}) == "0 1 2 4");
  kafka.produce(topic, {{"now", {}, 2}});
  BOOST_TEST(seen({"--since", "1h30m"}) == "now");
}

BOOST_AUTO_TEST_CASE(a_group_that_stops_at_an_end_time_goes_on_there) {
  kafka.produce(topic, {at_second(1), at_second(5), at_second(2)});
  const words in_group{"-G", group, "-X", "auto.offset.reset=earliest"};
  BOOST_TEST(seen(concat(in_group, {"--end-time", second(3)})) == "1");
  BOOST_TEST(seen(concat(in_group, {"--end-time", second(0)})) == "");
  BOOST_TEST(seen(in_group) == "2 5");
}

BOOST_AUTO_TEST_CASE(looking_with_the_properties_of_a_running_service_leaves_it_alone) {
  kafka.produce(topic, {{"a", "ann"}, {"b", "bob"}, {"c", "ann"}, {"d", "bob"}});
  kafka.commit(group, {topic, 0}, 2);
  const auto file = files.write("service.properties", as_lines({"group.id=" + group, "group.instance.id=first"}));
  process service{command("consume", topic, {"-F", file, "-G", group, "--commit-period", "1h", "-f", "value"})};
  service.read_lines(2);
  AWAIT(kafka.committed(group, topic, 3) == offsets{2, 0, 0});
  const auto metadata = kafka.commit_metadata(group, {topic, 0});

  BOOST_TEST(seen({"-F", file, "--no-commit"}) == "c d");
  BOOST_TEST(seen({"-G", group, "--no-commit", "--key", "bob"}) == "d");
  BOOST_TEST(seen({"-F", file, "--no-commit", "--start-position", "beginning"}) == "a b c d");
  BOOST_TEST(seen({"-F", file, "-G", group, "--no-commit", "--last", "3"}) == "b c d");
  BOOST_TEST(seen({"-F", file, "--last", "1"}) == "d");
  BOOST_TEST(seen({"-F", file, "--key", "ann"}) == "a c");
  for (const auto& picking : {words{"--last", "1"}, {"--since", "1h"}, {"--until", "now"}, {"--text", "a"}})
    for (const auto& naming : {words{"-G", group}, {"-X", "group.id=" + group}})
      BOOST_TEST(ends_with(look(concat(picking, naming)), 2, {group, "add --no-commit"}));

  CHECK_SAME(kafka.committed(group, topic, 3), (offsets{2, 0, 0}));
  BOOST_TEST(kafka.commit_metadata(group, {topic, 0}) == metadata);
  kafka.produce(topic, {{"e"}});
  service.read_lines(3);
  const auto log = service.errors();
  BOOST_TEST(log.find("assigned") == log.rfind("assigned"), log);
  BOOST_TEST(!contains(log, "revoked"), log);
  service.signal(SIGTERM);
  BOOST_TEST(service.finish().output == "c\nd\ne\n");
}

BOOST_AUTO_TEST_CASE(a_group_without_commits_is_named_and_gets_none) {
  kafka.produce(topic, {{"a"}});
  const auto result = look({"-G", group, "--no-commit", "-e", "-f", "value", "-X", "auto.offset.reset=earliest"});
  BOOST_TEST(ends_with(result, 0, {"has no commit for " + topic + "[0]"}));
  BOOST_TEST(result.output == "a\n");
  CHECK_SAME(kafka.committed(group, topic, 3), (offsets{-1, -1, -1}));
}

BOOST_AUTO_TEST_CASE(a_record_must_pass_all_filters) {
  kafka.produce(topic, {{.value = "green tea", .key = "ann", .headers = {{"shop", "a=b"}, {"shop", "web"}}},
                        {.value = "Tea.", .key = "anna", .partition = 1, .headers = {{"shop", std::nullopt}}},
                        {.value = "rope", .key = "", .partition = 2, .headers = {{"paid", ""}, {"shop", "web"}}},
                        {.value = "keyless"},
                        {.value = std::nullopt, .key = "tea"}});
  BOOST_TEST(seen({"--key", "ann", "--key", ""}) == "green tea rope");
  BOOST_TEST(seen({"-H", "shop"}) == "Tea. green tea rope");
  BOOST_TEST(seen({"-H", "shop=web", "-H", "paid="}) == "rope");
  BOOST_TEST(seen({"-H", "shop=a=b", "--text", "tea"}) == "green tea");
  BOOST_TEST(seen({"--text", "."}) == "Tea.");
  BOOST_TEST(seen({"--grep", "(?i)^tea|pe$"}) == "Tea. rope");
}

BOOST_AUTO_TEST_CASE(filters_take_numbers_as_they_are_printed) {
  BOOST_REQUIRE(
      ends_with(produce(topic, "7:1250\n8:990\n", {"-K", ":", "--key-type", "int32", "--value-type", "int64"}), 0));
  const auto file = files.write("types", "key.deserializer=IntegerDeserializer\nvalue.deserializer=LongDeserializer");
  BOOST_TEST(seen({"-F", file, "--key", "8", "--key-partition"}) == "990");
  BOOST_TEST(look({"-F", file, "--text", "25", "-e", "-f", "%k %K %s %S"}).output == "7 4 1250 8");
  BOOST_TEST(ends_with(look({"-F", file, "--key", "ann"}), 2, {"int32", "a whole number"}));
}

// Of 12 partitions, murmur2 gives this key 2, CRC32 gives it 3, and FNV-1a gives it 8.
BOOST_AUTO_TEST_CASE(a_search_in_the_partitions_of_a_key_finds_both_kinds_of_producers_and_says_what_it_leaves_out) {
  topic = kafka.create_topic(12);
  BOOST_REQUIRE(ends_with(produce(topic, "ann:java\n", {"-K", ":"}), 0));
  kafka.produce(topic, {{"librdkafka", "ann", RD_KAFKA_PARTITION_UA}, {"placed", "ann", 0}});
  broker{{{"partitioner", "fnv1a"}}}.produce(topic, {{"sarama", "ann", RD_KAFKA_PARTITION_UA}});
  BOOST_TEST(seen({"--key", "ann"}) == "java librdkafka placed sarama");
  BOOST_TEST(seen({"--key", "ann", "--key-partition"}) == "java librdkafka");
  BOOST_TEST(seen({"--key", "ann", "--partitioner", "murmur2"}) == "java");
  BOOST_TEST(seen({"--key", "ann", "--partitioner", "fnv1a"}) == "sarama");
  BOOST_TEST(ends_with(look({"--key", "ann", "--key-partition", "-e"}), 0, {"reading only partition", "elsewhere"}));
}

BOOST_AUTO_TEST_CASE(the_example_finds_the_last_records_of_a_key_with_the_library) {
  BOOST_REQUIRE(ends_with(produce(topic, as_lines(numbered(0, 5, "ann:")), {"-K", ":"}), 0));
  BOOST_TEST(run({"find_key", kafka.address(), topic, "ann"}).output == "2 2\n3 3\n4 4\n");
}

BOOST_AUTO_TEST_CASE(a_format_string_takes_the_letters_of_kcat) {
  kafka.produce(topic, {{"t\x1b", "ann", 0, base, {{"a", "1"}, {"b", std::nullopt}}}, {std::nullopt, {}, 0, base + 1}});
  const words whole{"--start-position", "beginning", "-e", "-f"};
  BOOST_TEST(look(concat(whole, {R"(%t %p %o %T %k %K %s %S [%h] 100%%\t\x41\\\n)"})).output ==
             topic + " 0 0 1700000000000 ann 3 t\x1b 2 [a=1,b=NULL] 100%\tA\\\n" + topic +
                 " 0 1 1700000000001  -1  -1 [] 100%\tA\\\n");
  BOOST_TEST(look(concat(whole, {R"(%R%s\0)"})).output == std::string("\0\0\0\2t\x1b\0\xff\xff\xff\xff\0", 12));
}

BOOST_AUTO_TEST_CASE(at_a_terminal_a_format_string_escapes_the_bytes_of_records) {
  kafka.produce(topic, {{.value = "v\x1b[2J", .key = "k\a", .headers = {{"n\r", "\x9b"}}}});
  const auto line = beside_tests("weir") + " consume -b " + kafka.address() + " -t " + topic +
                    R"( --last 1 -e -f '%k\t%s\t%h' 2>/dev/null)";
  BOOST_TEST(run({"/usr/bin/script", "-qec", line, "/dev/null"}).output ==
             "k\\u0007\tv\\u001b[2J\tn\\u000d=\xef\xbf\xbd");
}

BOOST_AUTO_TEST_CASE(wrong_usage_and_a_missing_topic_are_named) {
  for (const auto& [flags, said] : std::vector<std::pair<words, std::string>>{
           {{"--since", "2026-01-31T09:30"}, "no time zone"},
           {{"--since", "1h", "--until", "2h"}, "not after"},
           {{"--since", "1h", "--start-position", "end"}, "excludes"},
           {{"--last", "0"}, "out of range"},
           {{"--last", "1", "--start-position", "end"}, "cannot be combined"},
           {{"--last", "1", "--dead-letter-topic", "dead"}, "only look"},
           {{"--no-commit", "--dead-letter-topic", "dead"}, "only looks"},
           {{"--grep", "("}, "not valid"},
           {{"--text", ""}, "empty"},
           {{"--key-partition"}, "requires --key"},
           {{"--key", "ann", "--key-partition", "-p", "0"}, "neither partitions"},
           {{"-f", "%s %z"}, "'%z' is no field"},
           {{"-f", R"(%s\x4)"}, "no escape"},
           {{"-f", "jsno"}, "is not json"}})
    BOOST_TEST(ends_with(look(flags), 2, {said}));
  topic = unique_name("missing");
  BOOST_TEST(ends_with(look({"--key", "ann", "--key-partition"}), 1, {topic + "' does not exist"}));
  BOOST_TEST(ends_with(look({"--last", "1", "-X", "allow.auto.create.topics=true"}), 1, {topic + "' does not exist"}));
}

BOOST_AUTO_TEST_SUITE_END()
