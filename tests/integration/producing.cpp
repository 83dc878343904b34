// SPDX-License-Identifier: Apache-2.0
#include "support/fixture.hpp"
#include "support/process.hpp"
#include "support/restricted_user.hpp"
#include "support/scratch_dir.hpp"

#include <weir/weir.hpp>

#include <csignal>
#include <filesystem>

using namespace weir;
using namespace weir::test;

namespace {

using text_out = outgoing<std::string, std::string>;

struct producing_fixture : fixture {
  explicit producing_fixture(property_map client = {}) : fixture{std::move(client)} {
    make_topic(4);
    writing = {.brokers = kafka.address(), .topic = topic, .broker_timeout = 30s, .logger = log.logger()};
  }

  producer spawn_writer() { return must(spawn_producer(system, writing)); }

  [[nodiscard]] process_result produce(const std::string& text, std::vector<std::string> more) const {
    more.insert(more.begin(), {"weir", "produce", "-b", kafka.address(), "-t", topic});
    process child{more};
    child.write(text);
    child.close_input();
    return child.finish();
  }

  producer_options writing;
  scratch_dir files;
};

struct mock_producing : producing_fixture {
  mock_producing() : producing_fixture{{{"test.mock.num.brokers", "1"}}} {}
};

record_set set_of(std::size_t count, const text_out& each) {
  record_set records;
  while (records.size() < count)
    records.add(each);
  return records;
}

std::set<std::int32_t> partitions_in(const delivery_report& report) {
  std::set<std::int32_t> used;
  for (const auto& next : report.records)
    used.insert(next.partition);
  return used;
}

bool have_same_content(const text_record& a, const text_record& b) {
  return std::tie(a.key, a.value, a.partition, a.offset, a.timestamp, a.headers) ==
         std::tie(b.key, b.value, b.partition, b.offset, b.timestamp, b.headers);
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(producing, producing_fixture)

BOOST_AUTO_TEST_CASE(every_part_of_a_record_arrives_and_the_reply_says_where) {
  const auto writer = spawn_writer();
  const std::vector<header> headers{{"a", "1"}, {"a", std::nullopt}, {"b", ""}};
  const timestamp time{1'700'000'000'123ms};
  record_set records;
  records.add(outgoing<std::int32_t, double>{0x41424344, 1.0, {}, 2, time, headers})
      .add(text_out{"", std::nullopt, {}, 2})
      .add(text_out{std::nullopt, "", {}, 2});
  BOOST_CHECK(must(writer.send(records)).records == (std::vector<delivered>{{2, {0}}, {2, {1}}, {2, {2}}}));
  const auto read = read_topic(topic);
  BOOST_REQUIRE(read.size() == 3U);
  BOOST_CHECK(read[0].key == "ABCD" && read[0].value == std::string("\x3f\xf0\0\0\0\0\0\0", 8) &&
              read[0].timestamp == time && read[0].headers == headers);
  BOOST_CHECK(read[1].key == "" && !read[1].value && !read[2].key && read[2].value == "");
  BOOST_TEST(must(writer.partition_count(topic)) == 4);
  must(writer.stop());
  BOOST_TEST(fails_with(writer.send(text_out{}), errc::stopped, "has ended"));
}

BOOST_AUTO_TEST_CASE(the_defaults_are_safe_and_keys_go_where_java_puts_them) {
  writing.topic = kafka.create_topic(7);
  const auto writer = spawn_writer();
  std::map<std::string, std::string> effective;
  for (const auto& next : writer.configuration().settings)
    effective[next.name] = next.value;
  BOOST_TEST((effective["request.required.acks"] == "all" && effective["enable.idempotence"] == "true"));
  // What Utils.murmur2 of kafka-clients gives.
  for (const auto& [key, hash] : {std::pair{"21", -973'932'308}, {"foobar", -790'332'482}, {"abc", 479'470'107}})
    BOOST_TEST(must(writer.send(text_out{key, "v"})).partition == (static_cast<std::uint32_t>(hash) & 0x7fffffffU) % 7);
}

BOOST_AUTO_TEST_CASE(each_partitioner_places_as_it_says) {
  writing.partitioner = partitioner::round_robin;
  BOOST_TEST(partitions_in(must(spawn_writer().send(set_of(8, {"k", "v"})))).size() == 4U);
  writing.partitioner = partitioner::sticky;
  writing.linger = 500ms;
  record_set keyed;
  for (int key = 0; key < 40; ++key)
    keyed.add(text_out{std::to_string(key), "v"});
  BOOST_TEST(partitions_in(must(spawn_writer().send(keyed))).size() <= 2U);
  writing.linger.reset();
  writing.partitioner = partitioner::explicit_only;
  BOOST_TEST(fails_with(spawn_writer().send(text_out{"k", "v"}), errc::unknown_partition, "names no partition"));
  writing.partition_by = [](std::string_view, std::optional<std::string_view> key, std::int32_t count) {
    return key ? count - 1 : count;
  };
  const auto own = spawn_writer();
  BOOST_TEST(must(own.send(text_out{"k", "v"})).partition == 3);
  BOOST_TEST(fails_with(own.send(text_out{std::nullopt, "v"}), errc::unknown_partition, "cannot deliver"));
}

BOOST_AUTO_TEST_CASE(every_compression_and_every_level_of_acks_delivers) {
  for (const auto kind :
       {compression::none, compression::gzip, compression::snappy, compression::lz4, compression::zstd}) {
    writing.compression = kind;
    writing.acks = static_cast<acks>(static_cast<int>(kind) % 3);
    must(spawn_writer().send(set_of(10, {"k", std::string(1000, 'x')})));
  }
  AWAIT(read_topic(topic).size() == 50);
}

BOOST_AUTO_TEST_CASE(a_record_that_is_too_large_or_has_no_topic_gets_that_cause) {
  const text_out large{"k", std::string(2'000'000, 'x')};
  BOOST_TEST(fails_with(spawn_writer().send(large), errc::record_too_large, "message.max.bytes"));
  writing.properties["max.request.size"] = "5000";
  const auto writer = spawn_writer();
  BOOST_TEST(
      fails_with(writer.send(text_out{"k", std::string(6000, 'x')}), errc::record_too_large, "max.request.size"));
  BOOST_TEST(succeeds(writer.send(text_out{"k", "v"})));
  BOOST_TEST(fails_with(writer.send(text_out{"k", "v", "no topic!"}), errc::invalid_option, "is not a valid name"));
}

BOOST_AUTO_TEST_CASE(a_denied_right_is_named_and_a_grant_or_new_credentials_cure_it) {
  broker secure{{{"bootstrap.servers", address_in("-secure")}}};
  const auto closed = secure.create_topic(1);
  const auto other = secure.create_topic(1);
  restricted_user frank{"frank"};
  writing.brokers.clear();
  writing.topic = closed;
  writing.properties = frank.properties();
  BOOST_TEST(fails_with(spawn_producer(system, writing), errc::denied, "Describe"));
  frank.grant({may::describe_topic(closed)});
  const auto writer = spawn_writer();
  BOOST_TEST(fails_with(writer.send(text_out{"k", "v", other}), errc::denied, other));
  // Without the right to write anywhere, a client does not even get a producer id.
  BOOST_TEST(fails_with(writer.send(text_out{"k", "v"}), errc::denied, "Write"));
  frank.grant({may::write_topic(other)});
  BOOST_TEST(succeeds(writer.send(text_out{"k", "v", other})));
  BOOST_TEST(fails_with(writer.send(text_out{"k", "v"}), errc::denied, "Write"));
  frank.grant({may::write_topic(closed)});
  BOOST_TEST(succeeds(writer.send(text_out{"k", "v"})));
  frank.revoke({may::write_topic(closed)});
  BOOST_TEST(fails_with(writer.send(text_out{"k", "v"}), errc::denied, closed));
  must(writer.apply(update_credentials_request{{{"sasl.username", "bob"}, {"sasl.password", "bob-secret"}}}));
  BOOST_TEST(succeeds(writer.send(text_out{"k", "v"})));
}

BOOST_FIXTURE_TEST_CASE(a_timeout_gets_that_cause_and_other_brokers_can_be_given, mock_producing) {
  writing.delivery_timeout = 1500ms;
  const auto writer = spawn_writer();
  rd_kafka_mock_broker_set_down(kafka.mock(), 1);
  BOOST_TEST(fails_with(writer.send(text_out{"k", "v"}), errc::timed_out, "timed out"));
  broker other{{{"test.mock.num.brokers", "1"}}};
  other.create_topic(1, topic);
  BOOST_TEST(
      fails_with(writer.apply(update_brokers_request{other.address()}), errc::invalid_command, "another cluster"));
  must(writer.apply(update_brokers_request{other.address(), place::end()}));
  BOOST_CHECK(must(writer.send(text_out{"k", "v"})) == (delivered{0, {0}}));
}

BOOST_FIXTURE_TEST_CASE(a_producer_that_cannot_deliver_holds_back_the_poller, mock_producing) {
  fixture source;
  source.make_topic(1, 4000, std::string(500, 'x'));
  source.options.memory_budget = 256 << 10U;
  source.options.until_end = true;
  writing.memory_budget = 64 << 10U;
  const auto writer = spawn_writer();
  rd_kafka_mock_broker_set_down(kafka.mock(), 1);
  const auto consumer = must(spawn_consumer<std::string, std::string>(system, source.options));
  consumer.deliver_to(system.spawn([target = writer.actor()](caf::event_based_actor* self) -> caf::behavior {
    return {[self, target](const text_batch& records) {
      record_set copies;
      for (const auto& next : records)
        copies.add(text_out{"k", next.value});
      self->make_response_promise().delegate(target, std::move(copies));
    }};
  }));
  AWAIT(bytes_held(consumer) > 100'000);
  BOOST_TEST(holds_for(
      500ms, [&] { return consumer.status().counters.acknowledged == 0 && bytes_held(consumer) < 1'500'000; }));
  rd_kafka_mock_broker_set_up(kafka.mock(), 1);
  must(consumer.wait());
  BOOST_TEST(must(writer.send(text_out{"k", "last"})).offset.value >= 4000);
}

BOOST_AUTO_TEST_CASE(interceptors_change_and_drop_records_on_both_sides) {
  const auto append = [](const char* mark) -> interceptor {
    return [mark](raw_message& next) { return *next.value += mark, next.key != mark; };
  };
  writing.interceptors = {append("1"), append("2")};
  options.interceptors = {append("3")};
  record_set records;
  for (const auto* key : {"2", "3", "kept"})
    records.add(text_out{key, "v", {}, 0});
  BOOST_CHECK(must(spawn_writer().send(records)).records == (std::vector<delivered>{{}, {0, {0}}, {0, {1}}}));
  options.until_end = true;
  const sink receiver{system};
  must(spawn(receiver).wait());
  BOOST_REQUIRE(receiver.count() == 1U);
  BOOST_TEST(*receiver.deliveries().back().records.front().value == "v123");
}

BOOST_AUTO_TEST_CASE(a_claim_cannot_lead_outside_its_directory) {
  const scratch_dir outside;
  const auto secret = outside.write("secret", "secret");
  raw_message large;
  large.value = "secret";
  BOOST_TEST(must(check_in(files.path(), 3)(large)));
  const auto name = *large.headers.at(0).value;
  const auto redeem = [&](const std::string& reference) {
    raw_message claim;
    claim.headers = {{"weir.claim", reference}};
    return check_out(files.path())(claim).map([&](bool) { return *claim.value; });
  };
  BOOST_TEST((large.value == "" && must(redeem(name)) == "secret"));
  for (const auto& reference :
       {secret, "../" + std::filesystem::path{secret}.lexically_relative("/tmp").string(), std::string{}})
    BOOST_TEST(fails_with(redeem(reference), errc::malformed_record, "not a SHA-256"));
  files.write(name, "changed");
  BOOST_TEST(fails_with(redeem(name), errc::malformed_record, "does not have the content"));
  std::filesystem::remove(files.path() + '/' + name);
  std::filesystem::create_symlink(secret, files.path() + '/' + name);
  BOOST_TEST(fails_with(redeem(name), errc::malformed_record, "cannot read"));
}

BOOST_AUTO_TEST_CASE(the_command_sends_lines_as_people_save_them) {
  BOOST_TEST(produce("\xef\xbb\xbf"
                     "a::1::2\r\n\r\nplain\n::last",
                     {"-K", "::", "-p", "1"})
                 .status == 0);
  std::vector<std::string> seen;
  for (const auto& next : read_topic(topic))
    seen.push_back(next.key.value_or("null") + '=' + *next.value);
  CHECK_SAME(seen, (std::vector<std::string>{"a=1::2", "null=", "null=plain", "=last"}));
  BOOST_TEST(contains(produce(std::string{"\xff\xfex\0\n\0", 6}, {}).errors, "UTF-16"));
  for (const auto& [line, cause] : {std::pair<std::string, std::string>{"{", "not valid JSON"},
                                    {R"({"value":"v"})", "\"message\""},
                                    {R"({"message":5})", "--value-type"},
                                    {R"({"message":"v","headers":{}})", "pairs"},
                                    {std::string(10'000, '['), "nested"}}) {
    const auto result =
        produce("{\"message\":\"good\"}\n\n" + line + "\n{\"message\":\"never\"}\n", {"--format", "json"});
    BOOST_TEST(result.status == 1);
    BOOST_TEST((contains(result.errors, "line 3: ") && contains(result.errors, cause) &&
                contains(result.errors, "confirmed 1 record")),
               result.errors);
  }
}

BOOST_AUTO_TEST_CASE(consume_pipes_into_produce_without_loss) {
  const auto copy_as = [&](const std::vector<input>& records, const std::string& type) {
    const auto original = kafka.create_topic(4);
    kafka.produce(original, records);
    const auto printed = run({"weir", "consume", "-b", kafka.address(), "-t", original, "--start-position", "beginning",
                              "-e", "--value-type", type});
    topic = kafka.create_topic(4);
    BOOST_TEST(
        produce(printed.output, {"--format", "json", "--partitioner", "explicit", "--value-type", type}).errors == "");
    BOOST_TEST(std::ranges::equal(read_topic(original), read_topic(topic), have_same_content), printed.output);
  };
  const std::vector<input> odd{{"a\n\"\\\x1b", "k", 3, 1'700'000'000'000, {{"h", std::nullopt}, {"h", ""}}},
                               {std::nullopt, "", 3},
                               {"", std::nullopt, 1},
                               {std::string{"\xff\0\xc3", 3}, "\xfe", 0, 0, {{"\x80", "\x81"}}}};
  copy_as(odd, "string");
  copy_as(odd, "blob");
  const std::vector<input> numbers{{std::string{"\x80\0\0\0\0\0\0\0", 8}},
                                   {"\x12\x34\x56\x78\x9a\xbc\xde\xf1"},
                                   {std::string{"\x7f\xf0\0\0\0\0\0\0", 8}}};
  for (const auto* type : {"int64", "uint64", "float64"})
    copy_as(numbers, type);
}

BOOST_AUTO_TEST_CASE(a_file_is_sent_when_it_is_complete_and_goes_only_when_it_is_confirmed) {
  const scratch_dir done;
  const auto large = files.write("large", std::string(2'000'000, 'x'));
  files.write("old", "1");
  files.write(".hidden", "never");
  done.write("old", "an earlier one");
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> growing{std::fopen((files.path() + "/growing").c_str(), "we"),
                                                          std::fclose};
  BOOST_REQUIRE(std::fputs("be", growing.get()) >= 0 && std::fflush(growing.get()) == 0);
  process child{
      {"weir", "produce", "-b", kafka.address(), "-t", topic, "--directory", files.path(), "--move-to", done.path()}};
  AWAIT(read_file(done.path() + "/old.1") == "1");
  files.write("new", "2");
  AWAIT(read_file(done.path() + "/new") == "2");
  BOOST_REQUIRE(std::fputs("gun", growing.get()) >= 0);
  growing.reset();
  AWAIT(read_file(done.path() + "/growing") == "begun");
  child.signal(SIGTERM);
  const auto result = child.finish();
  BOOST_TEST((result.status == 1 && contains(result.errors, "large is not sent") && std::filesystem::exists(large)),
             result.errors);
  std::multimap<std::string, std::string> sent;
  for (const auto& next : read_topic(topic))
    sent.emplace(*next.key, *next.value);
  BOOST_CHECK(sent == (decltype(sent){{"old", "1"}, {"new", "2"}, {"growing", "begun"}}));
}

BOOST_AUTO_TEST_CASE(mail_prices_finds_prices_dead_letters_the_rest_and_parses_again_on_command) {
  const scratch_dir claims;
  const auto mail = kafka.create_topic(1);
  const auto dead = kafka.create_topic(1);
  process child{{"mail_prices", "-b", kafka.address(), "-t", mail, "-G", options.group_id, "--inbox", files.path(),
                 "--claims", claims.path(), "--dead-letters", dead, "--control-listen", "0"}};
  files.write("1.eml",
              "From: a@example.org\r\n\r\ntea: 4.50 EUR\r\n" + std::string(5'000'000, 'A') + "\r\nrope: 12.00 USD\r\n");
  files.write("2.eml", "not mail");
  child.read_lines(2);
  AWAIT(read_topic(dead).size() == 1 && kafka.committed(options.group_id, mail, 1) == offsets{2});
  BOOST_TEST((std::filesystem::is_empty(files.path()) && !std::filesystem::is_empty(claims.path())));
  BOOST_TEST(
      run({"weir", "ctl", await_port(child), "replay", "topic=" + mail, "partition=0", "offset=0", "untilOffset=1"})
          .output == "{\"ok\":true}\n");
  child.read_lines(4);
  child.signal(SIGTERM);
  const std::string prices = "1.eml tea: 4.50 EUR\n1.eml rope: 12.00 USD\n";
  BOOST_TEST(child.finish().output == prices + prices);
  BOOST_TEST(*read_topic(dead).at(0).value == "not mail");
}

BOOST_AUTO_TEST_SUITE_END()
