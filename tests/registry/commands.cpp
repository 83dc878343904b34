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
  registry.add("b", shop::old_order);
  const auto result = reading.finish();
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
