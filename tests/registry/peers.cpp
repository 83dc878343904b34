// SPDX-License-Identifier: Apache-2.0
// Weir and Python's confluent-kafka read each other's records, through Kafka and Apicurio Registry.
#include "order_fixture.hpp"
#include "support/command_fixture.hpp"

#include <weir/actors/reader.hpp>

namespace weir::test {
namespace {

using avro_key = as_avro<std::string>;

struct peer_fixture : fixture {
  peer_fixture() {
    options.properties["schema.registry.url"] = url;
    options.until_end = true;
    options.partitions = {0};
  }

  [[nodiscard]] words python(const std::string& action) const {
    const auto result = run(
        concat({script("python"), "tests/registry/peer.py", action, kafka.address(), url, WEIR_GENERATED_DIR}, topics));
    BOOST_REQUIRE_MESSAGE(result.status == 0, result.errors);
    return lines_of(result.output);
  }

  /// Reads the first record of a topic, changes it, and writes it there.
  template <class Value>
  void answer(const std::string& from, const producer& target, const std::function<void(Value&)>& change) {
    options.topics = {from};
    reader<avro_key, Value> records{must(spawn_consumer<avro_key, Value>(system, options))};
    const auto* first = records.next();
    BOOST_REQUIRE(first != nullptr);
    auto value = *first->value;
    change(value);
    must(target.send(outgoing<avro_key, Value>{avro_key{first->key->value + '2'}, value, from}));
  }

  command_fixture commands;
  std::string url = address_in("-registry", "url");
  words registry{"-X", "schema.registry.url=" + url};
  words typed = concat(registry, {"--key-type", "registry", "--value-type", "registry"});
  words topics{kafka.create_topic(1), kafka.create_topic(1), kafka.create_topic(1), kafka.create_topic(1)};
};

BOOST_FIXTURE_TEST_SUITE(peers, peer_fixture)

BOOST_AUTO_TEST_CASE(the_library_and_the_command_exchange_all_formats_with_python) {
  std::ignore = python("write");
  const words printed{
      R"({"tip":1.5,"note":"ré","id":7})",
      R"({"to_name":"ann","price":{"cents":"450"},"items":[{"name":"tea"}],"sent":"1970-01-01T00:01:00Z","counts":{"a":1}})",
      R"({"author":"a \"n","stars":5})", R"("AGFiYw==")"};
  for (std::size_t index = 0; index < topics.size(); ++index) {
    const auto line = commands.printed(topics[index], typed);
    const auto parsed = nlohmann::json::parse(line);
    BOOST_CHECK_MESSAGE(parsed.at("key") == "k" && parsed.at("message") == nlohmann::json::parse(printed[index]), line);
    const auto more =
        index == 1 ? words{"--format", "json", "--value-message", "shop.Parcel"} : words{"--format", "json"};
    BOOST_TEST(ends_with(commands.produce(topics[index], line, concat(typed, more)), 0));
  }
  const auto target = must(spawn_producer(
      system, {.brokers = kafka.address(), .broker_timeout = 30s, .properties = {{"schema.registry.url", url}}}));
  answer<shop::order>(topics[0], target, [](auto& value) { ++value.id; });
  answer<shop::Parcel>(topics[1], target,
                       [](auto& value) { value.mutable_price()->set_cents(value.price().cents() + 1); });
  answer<shop::review>(topics[2], target, [](auto& value) { --value.stars; });
  answer<as_avro<blob>>(topics[3], target, [](auto& value) { value.value.pop_back(); });

  const auto parcel = [](const std::string& key, const std::string& cents) {
    return "[\"" + key + R"(",{"counts":{"a":1},"items":[{"name":"tea"}],"price":{"cents":")" + cents +
           R"("},"sent":"1970-01-01T00:01:00Z","toName":"ann"}])";
  };
  words wanted;
  for (const auto& [own, changed] : std::vector<std::pair<std::string, std::string>>{
           {R"(["k",{"id":7,"note":"r\u00e9","tip":1.5}])", R"(["k2",{"id":8,"note":"r\u00e9"}])"},
           {parcel("k", "450"), parcel("k2", "451")},
           {R"(["k",{"author":"a \"n","stars":5}])", R"(["k2",{"author":"a \"n","stars":4}])"},
           {R"(["k","00616263"])", R"(["k2","006162"])"}})
    wanted.insert(wanted.end(), {own, own, changed});
  CHECK_SAME(python("read"), wanted);
}

BOOST_AUTO_TEST_CASE(a_proto_file_is_registered_as_text_with_its_imports) {
  const auto* const line = R"({"to_name":"bob","price":{"cents":"3"},"items":[],"counts":{}})";
  BOOST_TEST(ends_with(commands.produce(topics[0], line,
                                        concat(registry, {"--value-schema", "tests/registry/schemas/parcel.proto",
                                                          "--value-message", "shop.Parcel"})),
                       0));
  BOOST_CHECK(commands.records_of(topics[0], typed).at(0).at("message") == nlohmann::json::parse(line));
  options.topics = {topics[0]};
  reader<avro_key, shop::Parcel> records{must(spawn_consumer<avro_key, shop::Parcel>(system, options))};
  const auto* first = records.next();
  BOOST_REQUIRE(first != nullptr);
  BOOST_TEST(first->value->price().cents() == 3);
}

BOOST_AUTO_TEST_CASE(the_example_reads_an_older_schema_and_writes_its_own) {
  const auto schema = commands.files.write(
      "order.avsc",
      R"({"type":"record","name":"shop.Order","fields":[{"name":"customer","type":"string"},{"name":"cents","type":"int"}]})");
  BOOST_TEST(ends_with(
      commands.produce(topics[0], R"({"customer":"ann","cents":450})", concat(registry, {"--value-schema", schema})),
      0));
  const auto file = commands.files.write("client.properties",
                                         "bootstrap.servers=" + kafka.address() + "\nschema.registry.url=" + url);
  BOOST_TEST(ends_with(run({"avro_orders", file, topics[0], topics[1]}), 0));
  BOOST_TEST(commands.printed(topics[1], concat(typed, {"--format", "value"})) ==
             "{\"customer\":\"ann\",\"cents\":405,\"coupon\":\"WELCOME\"}\n");
  const auto checked = run(commands.command("check", topics[0], registry));
  BOOST_TEST(contains(checked.output, "ok: the latest schema of the subject '" + topics[0] + "-value' has the id"));
  BOOST_TEST(ends_with(run(commands.command("check", topics[0], {"-X", "schema.registry.url=" + url + "/wrong"})), 1,
                       {"check schema.registry.url"}));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace
} // namespace weir::test
