// SPDX-License-Identifier: Apache-2.0
#include "fake_registry.hpp"
#include "shop.hpp"
#include "support/command_fixture.hpp"
#include "support/sockets.hpp"
#include "support/wait.hpp"

namespace weir::test {
namespace {

struct registry_command_fixture : command_fixture {
  fake_registry registry;
  std::string topic = kafka.create_topic(1);
  words url{"-X", "schema.registry.url=" + registry.url()};
  words as_json = concat(url, {"--value-type", "registry", "--format", "value"});

  [[nodiscard]] process_result consume_all(const words& more) const {
    return run(command("consume", topic, concat({"--start-position", "beginning", "-e"}, more)));
  }

  std::string add_proto(const std::string& text) {
    return fake_registry::frame(registry.add(topic + "-value", text, {{"schemaType", "PROTOBUF"}}));
  }
};

BOOST_FIXTURE_TEST_SUITE(commands, registry_command_fixture)

BOOST_AUTO_TEST_CASE(a_file_that_names_confluents_class_chooses_the_type_in_both_directions) {
  registry.add(topic + "-value", R"(["null","string",{"type":"array","items":"int"}])");
  const words file{
      "-F", files.write("java.properties", "value.deserializer=io.confluent.kafka.serializers.KafkaAvroDeserializer\n"
                                           "value.schema.id.serializer=HeaderSchemaIdSerializer\n"
                                           "schema.registry.url=" +
                                               registry.url())};
  BOOST_TEST(ends_with(produce(topic, "{\"message\":[1, 2]}\n{\"message\":null}\n{\"message\":\"\\u001b\"}",
                               concat(file, {"--format", "json"})),
                       0));
  const auto records = records_of(topic, file);
  BOOST_REQUIRE(records.size() == 3U);
  BOOST_TEST(records[0].at("message").dump() + records[1].at("message").dump() + records[2].at("message").dump() ==
             R"([1,2]null"\u001b")");
  BOOST_TEST(records[0].at("headers").at(0).at(0) == "__value_schema_id");
}

BOOST_AUTO_TEST_CASE(consume_waits_for_an_unknown_id_until_it_is_there_or_is_skipped) {
  const auto old = fake_registry::frame(registry.add("a", shop::old_order));
  add_values(topic, {old + "\2", fake_registry::frame(2) + "\4", fake_registry::frame(9), old + "\6"});
  process reading{command("consume", topic,
                          concat(as_json, {"--start-position", "beginning", "-e", "--on-malformed", "drop", "-X",
                                           "schema.registry.skip.ids=9"}))};
  AWAIT(contains(reading.errors(), "cannot get the schema 2"));
  AWAIT(registry.calls().size() >= 7U); // The unknown id takes two calls each time.
  registry.add("b", shop::old_order);
  const auto result = reading.finish();
  BOOST_TEST(result.errors.find("at offset 1 failed") == result.errors.rfind("at offset 1 failed"));
  BOOST_TEST(!contains(result.errors, "interceptor"));
  BOOST_TEST(ends_with(result, 0, {"1 malformed"}));
  BOOST_TEST(result.output == "{\"id\":1}\n{\"id\":2}\n{\"id\":3}\n");
  BOOST_TEST(
      ends_with(run(command("consume", topic, {"--value-type", "registry"})), 2, {"schema.registry.url is not set"}));
}

BOOST_AUTO_TEST_CASE(json_stays_exact_and_on_one_line_and_confluents_protobuf_options_need_no_file) {
  const auto json = fake_registry::frame(registry.add("j", "{}", {{"schemaType", "JSON"}}));
  const auto proto = fake_registry::frame(
      registry.add("p", R"(syntax = "proto3"; import "confluent/meta.proto"; import "confluent/type/decimal.proto";
              message M { confluent.type.Decimal price = 1 [(confluent.field_meta) = { params: [{key: "a"}] }]; })",
                   {{"schemaType", "PROTOBUF"}}));
  add_values(topic, {json + "{\n \"a b\\\\\" : [12345678901234567890.10, \"\\\" \xc2\x9b\"]\n}", json + "{} {}",
                     proto + std::string{"\0\n\2\x18\2", 5}});
  BOOST_TEST(printed(topic, concat(as_json, {"--on-malformed", "drop"})) ==
             R"({"a b\\":[12345678901234567890.10,"\" \u009b"]})"
             "\n"
             R"({"price":{"value":"","precision":0,"scale":2}})"
             "\n");
}

BOOST_AUTO_TEST_CASE(produce_names_a_schema_or_a_line_that_is_wrong_and_registers_no_broken_file) {
  BOOST_TEST(ends_with(produce(topic, "{}", as_json), 1, {"give --value-subject, or --value-schema FILE"}));
  for (const auto& [name, text] : property_map{{"a.avsc", "{}"},
                                               {"a.json", "{"},
                                               {"a.txt", "{}"},
                                               {"a.proto", "syntax='proto3'; import 'a.proto';"},
                                               {"b.proto", "syntax='proto3'; message M { Unknown u = 1; }"}})
    BOOST_TEST(ends_with(produce(topic, "{}", concat(url, {"--value-schema", files.write(name, text)})), 2, {name}));
  BOOST_TEST(registry.calls().size() == 1U);
  const auto schema = files.write("ORDER.AVSC", "\xef\xbb\xbf" + std::string{shop::old_order});
  BOOST_TEST(ends_with(
      produce(topic, "{\"id\":1}\n{\"id\":\"x\"}\n", concat(url, {"--value-schema", schema, "--value-subject", "own"})),
      1, {"line 2: the value does not fit its schema", "id"}));
  BOOST_TEST(registry.targets().back() == "/subjects/own/versions");
  BOOST_TEST(printed(topic, as_json) == "{\"id\":1}\n");
}

BOOST_AUTO_TEST_CASE(filters_see_the_json_and_redrive_keeps_the_bytes) {
  const auto old = fake_registry::frame(registry.add("a", shop::old_order));
  add_values(topic, {old + "\2", old + "\4"});
  BOOST_TEST(printed(topic, concat(as_json, {"--text", "\"id\":2"})) == "{\"id\":2}\n");
  const auto dead = kafka.create_topic(1);
  kafka.produce(dead, {dead_letter(topic, "junk")});
  BOOST_TEST(ends_with(
      run(command("redrive", dead, {"-G", group, "--from-beginning", "-X", "value.serializer=KafkaAvroSerializer"})),
      0));
  BOOST_TEST(values_of(topic).back() == "junk");
}

BOOST_AUTO_TEST_CASE(a_null_value_and_a_second_message_are_printed_with_a_warning) {
  using namespace std::string_literals;
  add_values(topic, {fake_registry::frame(registry.add("a", R"(["null","int"])")) + '\0',
                     add_proto("syntax='proto3'; message A {} message B {}") + "\2\2"s});
  BOOST_TEST(ends_with(consume_all(concat(url, {"--value-type", "registry"})), 0,
                       {"takes for a tombstone", "not the first message"}));
}

BOOST_AUTO_TEST_CASE(protobuf_is_printed_exactly_or_with_a_warning_and_is_never_lost) {
  using namespace std::string_literals;
  const auto two = add_proto("syntax='proto2'; message M { optional int32 a = 1 [default = 5]; optional string s = 2; "
                             "extensions 9; } extend M { optional int32 e = 9; }") +
                   '\0';
  const auto group = add_proto("syntax='proto2'; message M { optional group G = 1 { optional int32 a = 2; } "
                               "optional int32 b = 2; }") +
                     '\0';
  const auto three = add_proto("syntax='proto3'; import 'google/protobuf/any.proto'; import "
                               "'google/protobuf/timestamp.proto'; message M { float f = 1; google.protobuf.Any a = 2; "
                               "google.protobuf.Timestamp t = 3; map<int32, int32> m = 4; }") +
                     '\0';
  add_values(topic, {two + "\x12\1<", three + "\x22\2\x08\2\x22\2\x08\1"});
  const auto exact = consume_all(as_json);
  BOOST_TEST(lines_of(exact.output).at(0) == R"({"s":"<"})");
  BOOST_TEST(!contains(exact.errors, "exactly"));
  for (const auto& [value, shown] :
       property_map{{two + "\x12\1\xff", "{"},
                    {two + "\x48\1", "{}"},
                    {two + "\x50\1", "{}"},
                    {three + "\x0d\0\0\0\x80"s, R"("f":-0)"},
                    {group + "\x0b\x10\1\x0c", R"j({"@text":"G { a: 1 }","@bytes":"CxABDA=="})j"},
                    {three + "\x12\x1a\x0a\x15type.googleapis.com/X\x12\1z", "@bytes"},
                    {three + "\x1a\x08\x08\xff\xff\xff\xff\xff\xff\1", "@bytes"}}) {
    topic = kafka.create_topic(1);
    add_values(topic, {value});
    const auto result = consume_all(as_json);
    BOOST_TEST(ends_with(result, 0, {"does not tell it exactly"}));
    BOOST_TEST(contains(result.output, shown));
    BOOST_TEST(!contains(result.errors, "libprotobuf"));
  }
}

BOOST_AUTO_TEST_CASE(produce_refuses_json_that_would_be_changed) {
  add_proto("syntax='proto3'; import 'google/protobuf/struct.proto'; message M { int64 the_id = 1; "
            "repeated int32 r = 2; M m = 3; repeated google.protobuf.Value v = 4; }");
  for (const auto& [line, said] : property_map{{R"({"m":{"the_id":9007199254740993.0}})", "m.the_id"},
                                               {R"({"the_id":-9223372036854775809})", "plain digits"},
                                               {R"({"the_id":1,"the_id":2})", "twice"},
                                               {R"({"the_id":1,"theId":2})", "twice"},
                                               {"{the_id:'3'}", "not valid JSON"},
                                               {R"({"r":[1,null]})", "cannot hold null"},
                                               {R"({"r":[[1],[2]]})", "an array in the place"},
                                               {R"({"@text":"","@bytes":""})", "does not fit its schema"}})
    BOOST_TEST(ends_with(produce(topic, line, as_json), 1, {said}));
  BOOST_TEST(ends_with(produce(topic, R"({"theId":9007199254740993,"r":[2.0],"m":null,"v":[null,[1]]})", as_json), 0));
  registry.add(topic + "-value", R"(["int","float"])");
  BOOST_TEST(ends_with(produce(topic, "4294967296\n4294967300\n4294967297", as_json), 1, {"line 3", "would round"}));
  const auto lines = lines_of(printed(topic, as_json));
  BOOST_REQUIRE(lines.size() == 3U);
  BOOST_TEST(nlohmann::json::parse(lines[0]).dump() == R"({"r":[2],"the_id":"9007199254740993","v":[null,[1]]})");
}

BOOST_AUTO_TEST_CASE(filters_find_text_that_was_escaped_and_a_key_without_quotes) {
  const auto json = fake_registry::frame(registry.add("j", "{}", {{"schemaType", "JSON"}}));
  kafka.produce(topic, {{.value = json + R"("Zo\u00eb \/")", .key = json + R"("ann")"},
                        {.value = json + "2", .key = json + "7"}});
  const auto both = concat(as_json, {"--key-type", "registry"});
  BOOST_TEST(printed(topic, concat(both, {"--text", "Zo\xc3\xab /", "--key", "ann"})) == "\"Zo\xc3\xab /\"\n");
  BOOST_TEST(printed(topic, concat(both, {"--key", "7"})) == "2\n");
  BOOST_TEST(ends_with(consume_all(concat(both, {"--key", "{id:1}"})), 2, {"--key", "not valid JSON"}));
}

BOOST_AUTO_TEST_CASE(schema_files_may_have_comments_and_imports_from_above_but_not_the_wrong_ending) {
  const auto send = [&](const std::string& line, const std::string& file) {
    return produce(topic, line, concat(url, {"--value-schema", file}));
  };
  BOOST_TEST(ends_with(send("{}", files.write("o.json", shop::old_order)), 2, {"looks like an Avro schema"}));
  const std::string commented = "// \"\n"
                                R"({"type":"int", /* [ */ "doc":"\"//"})";
  BOOST_TEST(ends_with(send("1", files.write("c.avsc", commented)), 0));
  const auto posted = nlohmann::json::parse(registry.calls().back().body).at("schema").get<std::string>();
  BOOST_TEST(nlohmann::json::parse(posted).at("doc") == "\"//");
  const std::filesystem::path money = files.write("money.proto", "syntax='proto3'; message Money { int32 c = 1; }");
  std::filesystem::create_directory(money.parent_path() / "shop");
  const auto order = files.write("shop/o.proto", "syntax='proto3'; import 'money.proto'; message O { Money m = 1; }");
  BOOST_TEST(ends_with(send(R"({"m":{"c":2}})", order), 0));
  add_values(topic, {fake_registry::frame(registry.add("c", commented)) + "\6"});
  BOOST_TEST(printed(topic, as_json) == "1\n{\"m\":{\"c\":2}}\n3\n");
}

BOOST_AUTO_TEST_CASE(check_tries_each_url_and_shows_no_secret) {
  const closed_port dead;
  const words given{"-X", "schema.registry.url=http://ann:hunter2@" + dead.address() + ',' + registry.url(),
                    "-X", "bearer.auth.token=hunter2",
                    "-X", "schema.registry.skip.id=1"};
  const auto fine = run(command("check", topic, given));
  BOOST_TEST(ends_with(fine, 0));
  for (const auto& line :
       {"warning: the schema registry: http://" + dead.address(), "ok: the schema registry at " + registry.url(),
        std::string{"does not use schema.registry.skip.id\n"}})
    BOOST_TEST(contains(fine.output, line));
  registry.fail_with({401});
  const auto refused = run(command("check", topic, given));
  BOOST_TEST(ends_with(refused, 1));
  BOOST_TEST(contains(refused.output, "problem: the schema registry: " + registry.url() + "/ answers 401"));
  const auto split =
      run(command("check", topic, {"-X", "schema.registry.url=http://ann:hunter2,hunter2@" + dead.address()}));
  BOOST_TEST(!contains(split.output + split.errors, "hunter2"));
  BOOST_TEST(!contains(fine.output + fine.errors + refused.output + refused.errors, "hunter2"));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace
} // namespace weir::test
